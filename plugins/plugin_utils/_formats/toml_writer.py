"""Writes the part of TOML that containerd's files need: tables, lists, strings, numbers and booleans."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.errors import SlipwayError

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f]')


def dumps(mapping: Mapping[str, Any]) -> str:
    """Tables keep their order, which containerd takes as the order of mirrors."""
    return "\n".join(_tables((), mapping))


def _tables(path: tuple[str, ...], table: Mapping[str, Any]) -> Iterator[str]:
    lines = [f"{_key(key)} = {_value(value)}\n" for key, value in table.items() if not isinstance(value, Mapping)]
    # A table that holds only tables is implied by their headers.
    if path and (lines or not table):
        lines.insert(0, f"[{'.'.join(map(_key, path))}]\n")
    if lines:
        yield "".join(lines)
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _tables((*path, key), value)


def _key(key: object) -> str:
    return str(key) if _BARE_KEY.fullmatch(str(key)) else _string(str(key))


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)):
        return str(value)
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_key(key)} = {_value(item)}' for key, item in value.items())}}}"
    if value is None:
        raise SlipwayError("A key has no value, which TOML cannot say. Give it one, or remove it.")
    raise SlipwayError(f"A value of type {type(value).__name__} cannot be written as TOML. Give text instead.")


def _string(text: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda hit: "\\" + hit[0] if hit[0] in '"\\' else f"\\u{ord(hit[0]):04X}", text)
    return f'"{escaped}"'
