"""Unmounting, and deleting that stops at every mount point.

A bind mount can share its parent's device, so only the kernel's table tells where one is.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Sequence

from . import files
from .errors import SlipwayError
from .process import run

TABLE = "/proc/self/mountinfo"
UNMOUNT_LIMIT = 20


def parse(table: bytes) -> list[str]:
    fields = (line.split(b" ")[4] for line in table.split(b"\n") if line)
    return [os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field)) for field in fields]


def points() -> list[str]:
    table = files.read_bytes(TABLE)
    if not table:
        raise SlipwayError(f"{TABLE} cannot be read, so nothing can be deleted safely. Mount /proc.")
    return parse(table)


def below(path: str, directory: str) -> bool:
    return path.startswith(f"{directory.rstrip('/')}/")


def unmount(chosen: Callable[[str], bool]) -> None:
    """A mount that is busy is detached. One that resists even that stays."""
    found = [point for point in points() if chosen(point)]
    for point in found:
        if any(below(other, point) for other in found):
            # Unmounting inside a shared copy of a tree would unmount the same place in the original.
            _succeeds(["mount", "--no-canonicalize", "--make-rprivate", point])
    for point in sorted(found, key=len, reverse=True):
        if not _succeeds(["umount", "--no-canonicalize", point]):
            _succeeds(["umount", "--no-canonicalize", "--lazy", point])


def _succeeds(argv: Sequence[str]) -> bool:
    try:
        run(argv, timeout=UNMOUNT_LIMIT)
    except SlipwayError:
        return False
    return True


def delete(directory: str, spared: Callable[[str], bool] = lambda name: False) -> list[str]:
    """Delete a directory but for the entries that are `spared`. Returns the mount points in it, which stay.

    One that is itself a link or a mount point is emptied.
    """
    top = os.path.realpath(directory)
    if not os.path.isdir(top):
        return []
    mounted = {point for point in points() if below(point, top)}
    directories = [top]
    for current in directories:
        with os.scandir(current) as listing:
            entries = list(listing)
        for entry in entries:
            if entry.path in mounted or (current == top and (entry.name == "lost+found" or spared(entry.name))):
                continue
            if entry.is_dir(follow_symlinks=False):
                directories.append(entry.path)  # pylint: disable=modified-iterating-list
            else:
                files.remove(entry.path)
    for current in reversed(directories[1:] if os.path.islink(directory) else directories):
        with contextlib.suppress(OSError):
            os.rmdir(current)
    return sorted(mounted)
