"""Sets a server's data aside: etcd's files, the keys and the snapshots."""

from __future__ import annotations

import glob
import os
import shutil

from .._base import files, mounts
from .._base.paths import Layout

# Inside a mount point, which nothing can leave by a rename.
KEPT_PREFIX = ".old-"


def is_kept(name: str) -> bool:
    return name.startswith(KEPT_PREFIX)


def set_aside(layout: Layout, stamp: str) -> list[str]:
    """Returns the directories that now hold the data."""
    data, mounted = os.path.realpath(layout.data), set(mounts.points())
    home = f"{data}/{KEPT_PREFIX}{stamp}" if data in mounted else f"{data}-old-{stamp}"
    moves = _moves(f"{data}/server", home, "server", mounted, stamp)
    snapshots = os.path.realpath(files.read_json(layout.config("snapshot.json"), {}).get("directory", "/"))
    if mounts.below(f"{snapshots}/", data) and not mounts.below(f"{snapshots}/", f"{data}/server"):
        archives = glob.glob(f"{glob.escape(snapshots)}/*.tar*")
        moves = [*((path, home, f"snapshots/{os.path.basename(path)}") for path in archives), *moves]
    places = sorted({place for __, place, __ in moves})
    for place in places:
        files.make_directory(place, 0o700)
        if place != home and os.path.isdir(layout.keys) and f"{data}/server" not in mounted:
            # etcd has a disk of its own, and its data is useless without the keys.
            shutil.copytree(layout.keys, f"{place}/pki", dirs_exist_ok=True)
    for source, place, name in moves:
        files.make_directory(os.path.dirname(f"{place}/{name}"), 0o700)
        files.replace(source, f"{place}/{name}")
    return places


def _moves(path: str, place: str, name: str, mounted: set[str], stamp: str) -> list[tuple[str, str, str]]:
    """Source, the directory that keeps it, and its name there. What is on a disk of its own stays on that disk."""
    if not os.path.lexists(path):
        return []
    if path in mounted:
        place, name = f"{path}/{KEPT_PREFIX}{stamp}", ""
    elif not any(mounts.below(point, path) for point in mounted):
        return [(path, place, name)]
    entries = sorted(os.listdir(path)) if os.path.isdir(path) else []
    return [
        move
        for entry in entries
        if not is_kept(entry) and entry != "lost+found"
        for move in _moves(f"{path}/{entry}", place, os.path.join(name, entry), mounted, stamp)
    ]
