"""Follows the log that a runtime writes for a container, in the CRI's format."""

from __future__ import annotations

import contextlib
import glob
import os
from typing import IO


class Follower:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._stream: IO[bytes] | None = None
        self._rest = b""
        self.has_spoken = False

    def read(self) -> bytes:
        """What the program has written since the last call."""
        data = self._rest
        with contextlib.suppress(OSError):
            path = next(iter(glob.glob(self._pattern)), "") if self._stream is None else self._stream.name
            # The kubelet rotates the file. Whether it has is asked first, so that the old one is read to its end.
            try:
                renewed = self._stream is None or not os.path.samestat(os.stat(path), os.fstat(self._stream.fileno()))
            except FileNotFoundError:
                renewed = False
            data += self._stream.read() if self._stream else b""
            if renewed and path:
                previous, self._stream = self._stream, open(path, "rb")  # noqa: SIM115
                if previous:
                    previous.close()
                data += self._stream.read()
        *records, self._rest = data.split(b"\n")
        self.has_spoken = self.has_spoken or bool(records)
        return b"".join(map(message, records))

    def close(self) -> None:
        if self._stream:
            self._stream.close()


def message(record: bytes) -> bytes:
    """A record is a time, a stream, `F` for a full line or `P` for part of one, and the text."""
    fields = record.split(b" ", 3)
    if len(fields) < 4 or fields[1] not in (b"stdout", b"stderr"):
        return record + b"\n"
    return fields[3] + (b"" if fields[2].startswith(b"P") else b"\n")
