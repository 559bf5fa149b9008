"""The files read from a host so far, and those that still have to be."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import layers
from .report import Invalid, Report
from .table import BY_NAME

DEFAULT_CONFIG: str = BY_NAME["config"].default
DEFAULT_FILES: tuple[str, ...] = (DEFAULT_CONFIG, f"{DEFAULT_CONFIG}.d", BY_NAME["private-registry"].default)

_MISSING = {"kind": "missing"}


class HostFiles:
    def __init__(self, files: Mapping[str, Any]) -> None:
        self._files = files
        self.wanted: dict[str, None] = {}

    def _look_up(self, path: str) -> Mapping[str, Any] | None:
        if path in self._files or path in DEFAULT_FILES:
            return self._files.get(path) or _MISSING
        self.wanted[path] = None
        return None

    def text(self, path: str, *, required: bool = True) -> str | None:
        """None if the file has yet to be read, or is missing and may be."""
        entry = self._look_up(path)
        if entry is None or (_is_missing(entry) and not required):
            return None
        return _text(path, entry)

    def config_layers(self, path: str, named_by: str, role: str, report: Report) -> list[layers.Layer]:
        main, directory = self._look_up(path), self._look_up(f"{path}.d")
        if main is None or directory is None:
            return []
        found = {} if _is_missing(main) else {path: main}
        if directory.get("error"):
            found[f"{path}.d"] = directory
        for name, entry in sorted((directory.get("entries") or {}).items()):
            if name.lower().endswith((".yaml", ".yml")) and entry.get("kind") != "directory":
                found[f"{path}.d/{name}"] = entry
        if not found and path != DEFAULT_CONFIG:
            report.fault(named_by, f"config: {path} does not exist on the host.", "Put it there, or remove the option.")
        read = []
        for file, entry in found.items():
            with report.reading(file):
                read += layers.from_config(_text(file, entry), file, role)
        return read


def _is_missing(entry: Mapping[str, Any]) -> bool:
    return entry.get("kind") == "missing" and not entry.get("error")


def _text(path: str, entry: Mapping[str, Any]) -> str:
    if entry.get("error"):
        raise Invalid(f"{path} cannot be read: {str(entry['error']).rstrip('.')}.", "Correct the file on the host.")
    if entry.get("kind") == "missing":
        raise Invalid(f"{path} does not exist on the host.", "Put it there, or remove what names it.")
    if entry.get("kind") == "directory":
        raise Invalid(f"{path} is a directory.", "Name a file.")
    text: str = entry.get("text") or ""
    layers.check_size(text)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
