"""A layer is the options of one source. This reads layers from mappings, YAML text, flags and K3S_* names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ...module_utils._base.errors import SlipwayError
from .._formats.unknown_keys import describe_unknown
from .._formats.yaml_reader import MAX_BYTES, MAX_DEPTH, load_documents
from . import flags, scalars
from .report import Invalid, kind_of
from .table import BY_ENVIRONMENT, BY_SPELLING


class Entry(NamedTuple):
    key: str
    value: Any
    appends: bool = False


class Layer(NamedTuple):
    origin: str
    entries: tuple[Entry, ...]
    role: str = ""  # the only role that this source is written for, if there is one


def check_size(value: Any) -> None:
    """Stops at the limit, so that data which shares its parts is never expanded."""
    room = MAX_BYTES
    pending = [(value, 0)]
    while pending:
        item, depth = pending.pop()
        if isinstance(item, str):
            room -= len(item) if len(item) > room or item.isascii() else len(item.encode("utf-8", "surrogatepass"))
        elif isinstance(item, (dict, list)):
            room -= len(item)
            if room >= 0:
                parts = [*item, *item.values()] if isinstance(item, dict) else item
                pending += [(part, depth + 1) for part in parts]
        if room < 0 or depth > MAX_DEPTH:
            raise Invalid(f"The value is larger than 1 MiB, or nested more than {MAX_DEPTH} deep.", "Make it smaller.")


def mappings(value: Any, origin: str) -> list[dict[Any, Any]]:
    """The mappings in a variable or file: itself, or the documents of its YAML text. Callers must not change them."""
    if scalars.is_empty(value):
        return []
    documents = _documents(value, origin) if isinstance(value, str) else [value]
    if isinstance(documents, str):
        raise SlipwayError(documents)
    for document in documents:
        if not isinstance(document, dict):
            raise Invalid(
                f"This holds {kind_of(document)} where a mapping belongs.",
                "Write one `key: value` a line, with a space after the colon and no leading dashes.",
            )
    return documents


@lru_cache(maxsize=256)
def _documents(text: str, origin: str) -> list[Any] | str:
    """An error comes back as its text, so that it is cached as well."""
    try:
        return load_documents(text, origin, scalars_as_written=True)
    except SlipwayError as error:
        return str(error)


def from_config(value: Any, origin: str, role: str = "") -> list[Layer]:
    return [Layer(origin, _entries(mapping), role) for mapping in mappings(value, origin)]


def _entries(mapping: dict[Any, Any]) -> tuple[Entry, ...]:
    entries = [Entry(str(key).removesuffix("+"), value, str(key).endswith("+")) for key, value in mapping.items()]
    # The order of a mapping does not survive every inventory source, so `key` always comes before `key+`.
    return tuple(sorted(entries, key=lambda entry: entry.appends))


def from_flags(value: Any, origin: str, role: str) -> list[Layer]:
    if scalars.is_empty(value):
        return []
    text = " ".join(map(scalars.string, value)) if isinstance(value, list) else scalars.string(value)
    return [Layer(origin, _flag_entries(text), role)]


@lru_cache(maxsize=256)
def _flag_entries(text: str) -> tuple[Entry, ...]:
    """As in k3s, a flag adds to a list, and of a repeated scalar the last counts."""
    entries: dict[str | int, Entry] = {}
    for position, (name, value) in enumerate(flags.parse(text)):
        option = BY_SPELLING.get(name)
        if option and not option.is_list:
            entries[option.name] = Entry(name, value)
        else:
            entries[position] = Entry(name, value, appends=True)
    return tuple(entries.values())


def from_environment(names: Mapping[str, Any], where: str = "") -> list[Layer]:
    return [
        Layer(f"{name} {where}".strip(), (Entry(option.name, names[name]),))
        for name, option in BY_ENVIRONMENT.items()
        if name in names and not scalars.is_empty(names[name])
    ]


def joined(value: Any, origin: str) -> dict[Any, Any]:
    """Of several documents, a later one's keys replace an earlier one's."""
    return {key: item for document in mappings(value, origin) for key, item in document.items()}


def fields(written: Any, readers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    found, problems = {}, []
    for key, value in mapping(written).items():
        if key not in readers:
            problems.append(describe_unknown(key, tuple(readers)))
        elif not scalars.is_empty(value):
            try:
                found[key] = readers[key](value)
            except Invalid as error:
                problems.append(f"{key}: {error}")
    if problems:
        raise Invalid(" ".join(problems), "")
    return found


def mapping(value: Any) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise Invalid(f"This is {kind_of(value)}, not a mapping.", "Write one `key: value` a line.")
    return value
