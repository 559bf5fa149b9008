"""Writes to a bundle. A file is entered in the catalogue once it is whole, so a run that dies is resumed."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO

from ...module_utils._base import files
from ...module_utils._host.binaries import sha256_of
from . import catalogue

SUMS = "SHA256SUMS"


def checksum(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as stream:
        return sha256_of(stream)


class Store:
    def __init__(self, root: Path, check_mode: bool) -> None:
        self.root, self.check_mode = root, check_mode
        self.catalogue = catalogue.read(root) or catalogue.Catalogue()
        self.changes: list[str] = []
        self._lock = threading.Lock()

    def keep(self, path: str, fill: Callable[[IO[bytes]], object], pinned: str = "") -> None:
        """Has `fill` write the file, unless it is there and sound."""
        known, target = self.catalogue.files.get(path), self.root / path
        if known and known == (pinned or known) == checksum(target):
            return
        if not self.check_mode:
            partial = target.with_name(f".{target.name}.partial")
            files.make_directory(str(target.parent))
            try:
                with partial.open("w+b") as stream:
                    fill(stream)
                    stream.flush()
                    os.fsync(stream.fileno())
                files.replace(str(partial), str(target))
            finally:
                partial.unlink(missing_ok=True)
            found = checksum(target)
            with self._lock:
                self.catalogue.files[path] = found
                self.catalogue.finished = False
                self._write(catalogue.NAME, self.catalogue.text())
        self.changes.append(f"save {path}")

    def note_unpublished(self, url: str) -> None:
        with self._lock:
            self.catalogue.unpublished = sorted({*self.catalogue.unpublished, url})

    def finish(self) -> None:
        self.catalogue.finished = True
        sums = "".join(f"{sha256}  {path}\n" for path, sha256 in sorted(self.catalogue.files.items()))
        for name, text in ((SUMS, sums), (catalogue.NAME, self.catalogue.text())):
            if files.read_text(str(self.root / name)) != text:
                self.changes.append(f"write {name}")
                self._write(name, text)

    def _write(self, name: str, text: str) -> None:
        if not self.check_mode:
            files.write(str(self.root / name), text, 0o644)
