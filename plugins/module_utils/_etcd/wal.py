"""etcd's write-ahead log, as far as the rescue of a survivor needs it.

A member stores an entry before it learns that the entry is committed, and `force-new-cluster` drops all past the last
commit on record. Those can be acknowledged writes. So a copy of the log first gets a record that commits them.
"""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._base.errors import SlipwayError

METADATA, ENTRY, STATE, CHECKSUM, SNAPSHOT = 1, 2, 3, 4, 5
SECTOR = 512
HEAD = 1 << 16


@dataclass
class Log:
    cluster: int = 0
    # Of the last entry.
    term: int = 0
    index: int = 0
    # The last state on record.
    current_term: int = 0
    vote: int = 0
    commit: int = 0
    # Where the next record goes, and the checksum that it continues.
    path: str = ""
    end: int = 0
    checksum: int = 0

    @property
    def position(self) -> tuple[int, int]:
        """Of two members, the one with the greater position has every committed entry that the other has."""
        return self.term, max(self.index, self.commit)


def read(directory: str) -> Log:
    paths = sorted(f"{directory}/{name}" for name in os.listdir(directory) if name.endswith(".wal"))
    log = _segment(paths.pop())
    while paths and not log.index:
        earlier = _segment(paths.pop())
        log.term, log.index = earlier.term, earlier.index
    return log


def member(directory: str) -> str:
    """The ID of the member that wrote the log, which each file begins with. Empty if none shows it."""
    for path in sorted(glob.glob(f"{glob.escape(directory)}/*.wal")):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as stream:
            head = stream.read(SECTOR)
            for start, size, __ in _frames(head):
                if (record := _fields(head[start : start + size]))[1] == METADATA:
                    return f"{_fields(record[3])[1]:x}"
    return ""


def begins_with_snapshot(path: str) -> bool:
    """Whether a snapshot stands for the log's first entries, as when the leader sent one to a joining member."""
    log = Log()
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as stream:
        head = stream.read(HEAD)
        for start, size, __ in _frames(head):
            record = _fields(head[start : start + size])
            if record[1] == SNAPSHOT and _fields(record.get(3, b"")).get(1, 0) > log.index:
                return True
            _note(log, record[1], record.get(3, b""))
    return False


def commit_all(directory: str) -> None:
    log = read(directory)
    state = b"".join(map(_number_field, (1, 2, 3), (log.current_term, log.vote, log.position[1])))
    with open(log.path, "r+b") as stream:
        stream.seek(log.end)
        stream.truncate()
        stream.write(frame(STATE, crc32c(state, log.checksum), state))


def frame(kind: int, checksum: int, data: bytes) -> bytes:
    record = _number_field(1, kind) + _number_field(2, checksum) + b"\x1a" + _varint(len(data)) + data
    padding = -len(record) % 8
    length = len(record) | ((0x80 | padding) << 56 if padding else 0)
    return length.to_bytes(8, "little") + record + bytes(padding)


def _segment(path: str) -> Log:
    log = Log(path=path)
    with open(path, "rb") as stream:
        content = stream.read()
    for start, size, end in _frames(content):
        try:
            record = _fields(content[start : start + size])
            kind, data = record[1], record.get(3, b"")
            if kind != CHECKSUM and record[2] != crc32c(data, log.checksum):
                raise ValueError
            _note(log, kind, data)
            log.checksum, log.end = record[2], end
        except (ValueError, LookupError, TypeError):
            if end > len(content) or _has_unwritten_sector(content, start, end):
                break
            raise SlipwayError(f"{path} is damaged at byte {start}. Restore a snapshot instead.") from None
    return log


def _note(log: Log, kind: int, data: bytes) -> None:
    fields = _fields(data) if kind in (METADATA, ENTRY, STATE) else {}
    if kind == METADATA:
        log.cluster = fields[2]
    elif kind == ENTRY:
        log.term, log.index = fields[2], fields[3]
    elif kind == STATE:
        log.current_term, log.vote, log.commit = (fields.get(number, 0) for number in (1, 2, 3))


def _frames(content: bytes) -> Iterator[tuple[int, int, int]]:
    """The start and size of each record, and the end of its padding. The rest of a file is zeros."""
    offset = 0
    while length := int.from_bytes(content[offset : offset + 8], "little"):
        start, size = offset + 8, length & (1 << 56) - 1
        offset = start + size + (length >> 56 & 7)
        yield start, size, offset


def _has_unwritten_sector(content: bytes, start: int, end: int) -> bool:
    """The mark of a write that a power cut tore. Nobody was told that it had succeeded."""
    edges = [start, *range(start - start % SECTOR + SECTOR, end, SECTOR), end]
    return any(not any(content[low:high]) for low, high in zip(edges, edges[1:]))


def _fields(message: bytes) -> dict[int, Any]:
    """A protocol buffer that has only numbers and bytes."""
    fields: dict[int, Any] = {}
    offset = 0
    while offset < len(message):
        tag, offset = _read_varint(message, offset)
        value, offset = _read_varint(message, offset)
        if tag & 7 == 0:
            fields[tag >> 3] = value
        elif tag & 7 == 2:
            fields[tag >> 3], offset = message[offset : offset + value], offset + value
        else:
            raise ValueError
    return fields


def _read_varint(message: bytes, offset: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        value |= (message[offset + count] & 0x7F) << 7 * count
        if message[offset + count] < 0x80:
            return value, offset + count + 1
    raise ValueError


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _number_field(number: int, value: int) -> bytes:
    return _varint(number << 3) + _varint(value)


def _remainder(byte: int) -> int:
    for __ in range(8):
        byte = byte >> 1 ^ (0x82F63B78 if byte & 1 else 0)
    return byte


_REMAINDERS = tuple(map(_remainder, range(256)))


def crc32c(data: bytes, earlier: int = 0) -> int:
    value = earlier ^ 0xFFFFFFFF
    for byte in data:
        value = _REMAINDERS[value & 0xFF ^ byte] ^ value >> 8
    return value ^ 0xFFFFFFFF
