"""The formats of slipway_runtimes and slipway_containerd_config."""

from __future__ import annotations

import re
import sys
from typing import Any

from .._formats import toml_writer, yaml_reader
from .._formats.containerd import RUNC_TYPE, Runtime
from .._formats.unknown_keys import describe_unknown
from . import paths, scalars
from .report import Invalid, kind_of

_KEYS = ("path", "type", "options")


def name(value: Any) -> str:
    """Of a handler, and of its RuntimeClass."""
    remedy = "Use lower-case letters, digits and hyphens."
    return scalars.matching(value, r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "a runtime's name", remedy)


def declared(value: Any) -> dict[str, Runtime]:
    if isinstance(value, str):
        documents = yaml_reader.load_documents(value, "slipway_runtimes")
        if len(documents) > 1:
            raise Invalid(f"This is {len(documents)} YAML documents.", "Put all the runtimes in one mapping.")
        value = documents[0] if documents else {}
    if not isinstance(value, dict):
        raise Invalid(f"This is {kind_of(value)}, not a mapping.", "Write it as `crun: {path: /usr/bin/crun}`.")
    return {name(key): _runtime(name(key), entry) for key, entry in value.items()}


def _runtime(handler: str, entry: Any) -> Runtime:
    entry = {"path": entry} if isinstance(entry, str) else entry
    if not (isinstance(entry, dict) and (entry.get("path") or entry.get("type"))):
        raise Invalid(f"{handler} names no program.", "Give its path, or the type of its shim.")
    for key in entry:
        if key not in _KEYS:
            raise Invalid(f"{handler}: {describe_unknown(key, _KEYS)}", "")
    options = entry.get("options") or {}
    if not isinstance(options, dict):
        raise Invalid(f"The options of {handler} are {kind_of(options)}.", "Write them as a mapping.")
    toml_writer.dumps(options)
    remedy = "Write it as io.containerd.runsc.v1."
    kind = scalars.matching(entry.get("type") or RUNC_TYPE, r"[\w-]+(\.[\w-]+)+", "a runtime's type", remedy)
    return Runtime(paths.absolute(entry["path"]) if entry.get("path") else "", kind, options)


def containerd_config(value: Any) -> dict[str, Any]:
    document = _toml(value) if isinstance(value, str) else value
    if not isinstance(document, dict):
        raise Invalid(f"This is {kind_of(value)}.", "Give a mapping, or TOML text.")
    toml_writer.dumps(document)
    return document


def _toml(text: str) -> dict[str, Any]:
    if sys.version_info < (3, 11):
        raise Invalid("Reading TOML takes Python 3.11 or later on the controller.", "Write it as a mapping.")
    import tomllib

    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"line \d+|end of document", str(error))
        raise Invalid(f"This is not TOML: see {place[0] if place else 'its nesting'}.", "Correct it.") from None
