"""A snapshot's archive: snapshot.json, the keys in pki/, and etcd.db. Reading trusts nothing in it."""

from __future__ import annotations

import contextlib
import gzip
import hashlib
import io
import json
import os
import re
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

from .._base import files, paths, wholeness
from .._base.errors import SlipwayError
from .._model.own_state import SHARED

MIB = 1 << 20
LARGEST_DATABASE, LARGEST_OTHER, MOST_MEMBERS = 64 << 30, MIB, 256
ENCRYPTED, COMPRESSED = b"age-encryption.org/", b"\x1f\x8b"
CHECKSUM_BYTES = 32
_SMALL = re.compile(r"snapshot\.json|pki/(?!\.\.?$)[^/\x00-\x1f]{1,200}")


@dataclass(frozen=True)
class Contents:
    cluster: dict[str, Any]
    keys: dict[str, bytes]
    # Of etcd.db, which tells one snapshot from another.
    checksum: str


def write(path: str, database: str, keys_directory: str, cluster: Mapping[str, Any], compress: bool) -> None:
    found = {name: files.read_bytes(f"{keys_directory}/{name}") for name in sorted(os.listdir(keys_directory))}
    keys = {name: data for name, data in found.items() if data is not None}
    description = {"format": paths.FORMAT, "cluster": cluster, "sha256": _digests(keys)}
    small = {"snapshot.json": json.dumps(description, indent=2, sort_keys=True).encode()}
    small.update((f"pki/{name}", data) for name, data in keys.items())
    status = os.stat(database)

    def entry(name: str, size: int) -> tarfile.TarInfo:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = size, 0o600, int(status.st_mtime)
        return member

    with open(path, "wb", opener=private) as stream, open(database, "rb") as source:
        with tarfile.open(fileobj=stream, mode="w:gz" if compress else "w") as archive:
            for name, data in small.items():
                archive.addfile(entry(name, len(data)), io.BytesIO(data))
            archive.addfile(entry("etcd.db", status.st_size), source)
        stream.flush()
        os.fsync(stream.fileno())


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def is_encrypted(path: str) -> bool:
    with open(path, "rb") as stream:
        return stream.read(len(ENCRYPTED)) == ENCRYPTED


def read(path: str, passphrase: str = "", database: str = os.devnull) -> Contents:
    """Checks the whole archive, and copies etcd.db to `database`. No name in it is ever used as a path."""
    with open(path, "rb") as file, open(database, "wb", opener=private) as target:
        stream: Any = file
        if is_encrypted(path):
            if not passphrase:
                raise SlipwayError("It is encrypted. Set slipway_backup_passphrase.")
            # A fresh server may lack `cryptography`, and an archive in the clear needs none.
            from . import age

            stream = io.BufferedReader(_Pieces(age.decrypt(file, passphrase)))
        if stream.peek(2).startswith(COMPRESSED):
            stream = gzip.GzipFile(fileobj=stream)
        try:
            small, checksum = _members(_Metered(stream), target)
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, ValueError, RecursionError):
            raise SlipwayError("It is cut short or damaged, or is not one of Slipway's snapshots.") from None
    if not checksum or "snapshot.json" not in small:
        raise SlipwayError("It lacks etcd.db or snapshot.json. It is cut short, or is not one of Slipway's snapshots.")
    description = _description(small.pop("snapshot.json"))
    keys = {name.removeprefix("pki/"): data for name, data in small.items()}
    # Early archives of this format have no digests.
    if "sha256" in description and description["sha256"] != _digests(keys):
        raise SlipwayError("Its keys are damaged.")
    return Contents(description["cluster"], keys, checksum)


def read_restorable(path: str, passphrase: str = "", database: str = os.devnull) -> Contents:
    """All that a restore asks of an archive. A snapshot is saved only if it passes this too."""
    contents = read(path, passphrase, database)
    if lost := [name for name in SHARED if not wholeness.is_key(name, contents.keys.get(name, b""))]:
        raise SlipwayError(f"It lacks the keys {', '.join(lost)}, or they are cut short.")
    return contents


def _members(stream: Any, database: IO[bytes]) -> tuple[dict[str, bytes], str]:
    small: dict[str, bytes] = {}
    checksum = ""
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for count, member in enumerate(archive):
            name = member.name.removeprefix("./")
            if count >= MOST_MEMBERS:
                raise SlipwayError(f"It has more than {MOST_MEMBERS} members.")
            if member.isdir() and name in (".", "pki"):
                continue
            is_database = name == "etcd.db" and not checksum
            expected = is_database or (_SMALL.fullmatch(name) and name not in small)
            fits = 0 <= member.size <= (LARGEST_DATABASE if is_database else LARGEST_OTHER)
            source = archive.extractfile(member) if member.isreg() and not member.issparse() else None
            if not (expected and fits and source):
                raise SlipwayError(f"Its member {name[:80]!r} is not a file that a snapshot has.")
            stream.allowance += member.size
            if is_database:
                checksum = _copy_database(source, member.size, database)
            else:
                small[name] = source.read()
    # gzip and age have their last check at the very end.
    while stream.read(64 * 1024):
        pass
    return small, checksum


def _copy_database(source: IO[bytes], size: int, target: IO[bytes]) -> str:
    """etcd ends a snapshot with the SHA-256 of all before it."""
    digest, left = hashlib.sha256(), size - CHECKSUM_BYTES
    while left > 0 and (piece := source.read(min(left, MIB))):
        digest.update(piece)
        target.write(piece)
        left -= len(piece)
    if source.read() != digest.digest():
        raise SlipwayError("Its etcd.db is damaged: the checksum does not match.")
    target.write(digest.digest())
    return digest.hexdigest()


def _description(text: bytes) -> dict[str, Any]:
    found = None
    with contextlib.suppress(ValueError, RecursionError):
        found = json.loads(text)
    if isinstance(found, dict) and isinstance(found.get("format"), int) and not isinstance(found["format"], bool):
        if found["format"] > paths.FORMAT:
            raise SlipwayError(f"A later Slipway wrote it (format {found['format']}). Update Slipway.")
        if isinstance(found.get("cluster"), dict):
            return found
    raise SlipwayError("Its snapshot.json is damaged.")


def _digests(keys: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(data).hexdigest() for name, data in keys.items()}


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or next(self._pieces, b"")
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


class _Metered:
    """tarfile reads an extended header into memory, whatever size it claims."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.allowance = stream, 2 * MIB

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.allowance -= len(data)
        if self.allowance < 0:
            raise SlipwayError("It holds more than 2 MiB that belong to none of its files.")
        return data
