"""Reads YAML and JSON as Kubernetes and Helm read them. Errors give a line and a cause, never the text."""

from __future__ import annotations

import json
import math
import re
from typing import Any, NamedTuple

import yaml

from ...module_utils._base.errors import SlipwayError
from .._formats.yaml_reader import explain

MAX_BYTES = 64 * 1024 * 1024
# The schemas in large CRDs are some 40 deep.
MAX_DEPTH = 200
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep. Flatten them"

_Parser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_TYPES: dict[str, Any] = {"null": type(None), "bool": bool, "int": int, "float": (int, float)}
_WORDS = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 400
_SPACE = re.compile(r"[\s\ufeff]*")
_MERGE = object()


class Document(NamedTuple):
    line: int
    value: Any


class _Refused(Exception):
    def __init__(self, event: Any, cause: str) -> None:
        super().__init__(cause)
        self.line: int = event.start_mark.line + 1


def too_large(source: str) -> SlipwayError:
    return SlipwayError(f"{source} takes the addons past 64 MiB. Make it smaller, or apply it by other means.")


def decode(data: bytes, source: str) -> str:
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    raise SlipwayError(f"{source}, line {line}: the text is not UTF-8. Save it as plain UTF-8.")


def read(text: str, source: str, warnings: list[str]) -> list[Document]:
    """The documents in `text`, as JSON values. Empty ones are left out."""
    if len(text) > MAX_BYTES:
        raise too_large(source)
    found = _json_values(text, source)
    if found is not None:
        return found
    # Joining files that each begin with a byte order mark leaves marks at the start of lines.
    data = str.encode(text.lstrip("\ufeff").replace("\n\ufeff", "\n"), "utf-8", "surrogatepass")
    builder = _Builder(data)
    try:
        found = builder.documents()
        warnings += [
            f"{source}, line {line}: a key is repeated. The last value counts." for line in builder.repeats[:3]
        ]
        return found
    except _Refused as refused:
        line, cause = refused.line, str(refused)
    except yaml.MarkedYAMLError as error:
        line, cause = explain(error)
    except yaml.reader.ReaderError as error:
        line, cause = data.count(b"\n", 0, error.position) + 1, "there is a control character. Save it as plain UTF-8"
    # Raised out here so that the parser's exception, which quotes the input, is not chained to it.
    raise SlipwayError(f"{source}, line {line}: {cause}.")


def _json_values(text: str, source: str) -> list[Document] | None:
    """JSON has forms that YAML lacks: values one after another, and escaped surrogate pairs."""
    decoder, found, line, start = json.JSONDecoder(parse_float=_finite, parse_constant=_finite), [], 1, 0
    end = 0
    while (after := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        if text[after] not in "{[":
            return None
        line, start = line + text.count("\n", start, after), after
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            return None
        if _height(value) > MAX_DEPTH:
            raise SlipwayError(f"{source}, line {line}: {TOO_DEEP}.")
        found.append(Document(line, value))
    return found


def _height(value: Any) -> int:
    level, height = [value], 0
    while level := [item for item in level if isinstance(item, (dict, list))]:
        level = [part for item in level for part in (item.values() if isinstance(item, dict) else item)]
        height += 1
    return height


def _finite(text: str) -> int | float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def plain_scalar(text: str) -> Any:
    """Unlike PyYAML, Kubernetes takes `y` and `1e3` as a boolean and a number, and `=`, `12:30` and dates as text."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    if (match := _INTEGER.fullmatch(digits)) and -(2**63) <= (number := int(digits, 8 if match[2] else 0)) < 2**64:
        return number
    return _finite(digits) if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)) else text


class _Builder:
    """Builds values straight from the parser's events, so that a limit holds before memory is spent."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, expanded size and height
        self._size = 0
        self.repeats: list[int] = []

    def documents(self) -> list[Document]:
        self._next = _Parser(self._data).get_event
        found = []
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                found.append(Document(event.start_mark.line + 1, value))  # type: ignore[union-attr]
        return found

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self._size
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        if kind is yaml.ScalarEvent:
            self._size += len(event.value) + 1
            value = _scalar(event)
        elif depth >= MAX_DEPTH:
            raise _Refused(event, TOO_DEEP)
        else:
            self._size += 1
            value = self._mapping(depth + 1) if kind is yaml.MappingStartEvent else self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - before, _height(value))
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise _Refused(event, "an alias has no finished anchor above it. Quote a value that starts with `*`")
        value, size, height = self._anchors[event.anchor]
        self._size += size
        # Real manifests repeat little, and the margin keeps a small file from costing seconds.
        if self._size > min(MAX_BYTES, 100 * len(self._data) + (1 << 20)):
            raise _Refused(event, "aliases expand to far more than the text holds. Use fewer of them")
        if depth + height > MAX_DEPTH:
            raise _Refused(event, TOO_DEEP)
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written = set()
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key, value = self._key(event, depth), self._value(self._next(), depth)
            if key is _MERGE:
                for other in reversed(value if isinstance(value, list) else [value]):
                    if not isinstance(other, dict):
                        raise _Refused(event, "`<<` is given something other than mappings. Give it a mapping")
                    mapping.update(other)
                continue
            if key in written and mapping[key] != value:
                if depth == 1 and key in ("kind", "metadata"):
                    raise _Refused(event, f"`{key}` comes twice. Put a line of `---` between two objects")
                self.repeats.append(event.start_mark.line + 1)
            written.add(key)
            mapping[key] = value
        return mapping

    def _key(self, event: Any, depth: int) -> Any:
        key = self._value(event, depth)
        if isinstance(key, str):
            return _MERGE if key == "<<" and not getattr(event, "style", None) else key
        if key is None or isinstance(key, (dict, list)):
            raise _Refused(event, "a key is empty, or `{{` starts a value. Quote it; only `template` fills in `{{ }}`")
        return json.dumps(key)


def _scalar(event: Any) -> Any:
    if event.tag is None:
        return event.value if event.style else plain_scalar(event.value)
    name = event.tag.removeprefix(_TAG)
    if name in ("!", "str", "timestamp"):
        return event.value
    value = plain_scalar(event.value)
    if not isinstance(value, _TYPES.get(name, ())):
        raise _Refused(event, "a `!` tag is not supported, or does not fit its value. Remove it, or quote the value")
    return value
