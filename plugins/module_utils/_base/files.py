"""Files that are either whole or absent, whenever the process dies."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import time
from typing import Any

from .errors import SlipwayError


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb") as stream:
            return stream.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def read_text(path: str) -> str | None:
    data = read_bytes(path)
    return None if data is None else data.decode("utf-8", "replace")


def read_json(path: str, default: Any = None) -> Any:
    text = read_text(path)
    try:
        return json.loads(text) if text else default
    except ValueError as error:
        raise SlipwayError(f"{path} is not valid JSON ({error}). Undo the edit, or restore it from a backup.") from None


def read_whole_json(path: str, default: Any) -> Any:
    """For a file that a run writes again. One that is damaged, or not of `default`'s type, counts as missing."""
    try:
        found = read_json(path, default)
    except SlipwayError:
        return default
    return found if isinstance(found, type(default)) else default


def mode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_mode & 0o7777
    except (FileNotFoundError, NotADirectoryError):
        return None


def make_directory(path: str, mode: int = 0o755) -> None:
    """Create what is missing of a path, whatever the umask. Directories that exist are left as they are."""
    if os.path.isdir(path):
        return
    make_directory(os.path.dirname(os.path.abspath(path)))
    with contextlib.suppress(FileExistsError):
        os.mkdir(path, mode)
        os.chmod(path, mode)


def sync_directory(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(source: str, target: str) -> None:
    """Rename durably. Every change that Slipway makes to a file becomes visible here."""
    os.replace(source, target)
    sync_directory(os.path.dirname(os.path.abspath(target)))


def write(path: str, content: str | bytes, mode: int = 0o600, owner: tuple[int, int] | None = None) -> bool:
    """Give a file this content and mode atomically. Returns whether anything changed."""
    data = content.encode() if isinstance(content, str) else content
    if read_bytes(path) == data and mode_of(path) == mode and (owner is None or owner_of(path) == owner):
        return False
    directory = os.path.dirname(os.path.abspath(path))
    make_directory(directory)
    descriptor, temporary = tempfile.mkstemp(dir=directory, prefix=".slipway-")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            if owner is not None:
                os.fchown(descriptor, *owner)
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        replace(temporary, path)
    except OSError as error:
        # An error of an open file names no path.
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        remove(temporary)
    return True


def write_json(path: str, value: Any, mode: int = 0o600) -> bool:
    return write(path, json.dumps(value, indent=2, sort_keys=True) + "\n", mode)


def owner_of(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_uid, status.st_gid


def link(path: str, target: str) -> bool:
    if os.path.islink(path) and os.readlink(path) == target:
        return False
    make_directory(os.path.dirname(path))
    temporary = f"{path}.slipway-new"
    remove(temporary)
    os.symlink(target, temporary)
    replace(temporary, path)
    return True


def remove(path: str) -> bool:
    try:
        os.unlink(path)
    except FileNotFoundError:
        return False
    return True


def set_aside(path: str) -> str:
    """Move data out of the way instead of deleting it. Returns where it went."""
    target = f"{path}-old-{time.time_ns()}"
    replace(path, target)
    return target
