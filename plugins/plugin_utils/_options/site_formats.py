"""The formats of the variables that say where files come from: CAs, checksums and the bundle's contents."""

from __future__ import annotations

import re
from typing import Any

from . import scalars, values
from .report import Invalid, shown

ARCHITECTURES = {"amd64": "amd64", "x86_64": "amd64", "arm64": "arm64", "aarch64": "arm64"}


def _items(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if not scalars.is_empty(item)]


def directory(value: Any) -> str:
    text = scalars.text(value)
    if "://" in text:
        raise Invalid("This is a URL.", "Name a directory on the controller, or use slipway_mirror.")
    return text


def architectures(value: Any) -> tuple[str, ...]:
    names = [name.lower().removeprefix("linux/") for item in _items(value) for name in scalars.comma_separated(item)]
    for name in names or [""]:
        if name not in ARCHITECTURES:
            raise Invalid(f"{shown(name)} is not a supported architecture.", "Use amd64, arm64 or both.")
    return tuple(dict.fromkeys(ARCHITECTURES[name] for name in names))


def images(value: Any) -> tuple[str, ...]:
    lines = [line.partition("#")[0] for item in _items(value) for line in scalars.string(item).splitlines()]
    names = [name for line in lines for name in scalars.comma_separated(line.lstrip("\ufeff"))]
    return tuple(dict.fromkeys(values.TYPES["image"].read(name) for name in names))


def ca_certificates(value: Any) -> tuple[str, ...]:
    """One PEM text for each certificate, however they were joined, indented or wrapped."""
    found: list[str] = []
    for text in map(scalars.string, _items(value)):
        found += scalars.certificates(text, len(found))
    return tuple(dict.fromkeys(found))


def checksums(value: Any) -> dict[str, str]:
    """By the end of a file's URL. From a mapping, or from the lines that sha256sum prints."""
    found: dict[str, str] = {}
    for key, written in value.items() if isinstance(value, dict) else _listed_checksums(value):
        name = re.sub(r"^(https?://|\*?\.?/|\*)", "", scalars.text(key))
        checksum = scalars.text(written).lower().removeprefix("sha256:")
        if not re.fullmatch(r"[0-9a-f]{64}", checksum):
            raise Invalid(f"The value for {shown(name)} is not a SHA-256 sum.", "Write its 64 hexadecimal digits.")
        if found.setdefault(name, checksum) != checksum:
            raise Invalid(f"{shown(name)} has two checksums.", "Keep one, or name each file by its whole URL.")
    return found


def _listed_checksums(value: Any) -> list[tuple[str, str]]:
    lines = [line.lstrip("\ufeff").split() for item in _items(value) for line in scalars.string(item).splitlines()]
    pairs = []
    for number, words in enumerate(lines, 1):
        if words and not words[0].startswith("#"):
            if len(words) != 2 or words[0].endswith(":"):
                raise Invalid(f"Line {number} is not a checksum and a file.", "Write lines as sha256sum prints them.")
            pairs.append((words[1], words[0]))
    return pairs
