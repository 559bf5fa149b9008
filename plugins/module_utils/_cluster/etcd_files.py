"""Which of an etcd member's own files are lost. A running etcd does not notice, and fails at its next start."""

from __future__ import annotations

import glob
import os
import re

from .._base.paths import Layout
from .._etcd import wal
from .._model.own_state import Damage, Remedy, declared

_SEGMENT = re.compile(r"([0-9a-f]{16})-[0-9a-f]{16}\.wal")


def lost(layout: Layout) -> list[Damage]:
    """For a server that is known to have had etcd's data."""
    found = [Damage(path, True, Remedy.REJOIN) for path in _missing(layout)]
    for entry in declared(layout):
        if entry.remedy is Remedy.REJOIN and entry.is_whole:
            matches = sorted(glob.glob(entry.pattern))
            # etcd starts from its newest .snap file, and deletes old files of both kinds at any time.
            for path in matches[-1:] if entry.pattern.endswith(".snap") else matches:
                if not entry.is_whole(path) and os.path.exists(path):
                    found.append(Damage(path, False, Remedy.REJOIN))
    return found


def _missing(layout: Layout) -> list[str]:
    names = os.listdir(layout.wal) if os.path.isdir(layout.wal) else []
    numbers = sorted(int(found[1], 16) for name in names if (found := _SEGMENT.fullmatch(name)))
    missing = [] if os.path.exists(layout.database) else [layout.database]
    if not any(name.endswith(".wal") for name in names):
        return [*missing, f"{layout.wal}/*.wal"]
    missing += [f"{layout.wal}/{low + 1:016x}-*.wal" for low, high in zip(numbers, numbers[1:]) if high > low + 1]
    first = min(name for name in names if name.endswith(".wal"))
    # A log that lacks its first entries can only be read from such a file on.
    needs_snap = numbers and (numbers[0] or wal.begins_with_snapshot(f"{layout.wal}/{first}"))
    if needs_snap and not glob.glob(f"{glob.escape(layout.snaps)}/*.snap"):
        missing.append(f"{layout.snaps}/*.snap")
    return missing
