"""A snapshot: one archive with etcd's data and the keys that it is useless without."""

from __future__ import annotations

import os
import re
import tarfile
import tempfile
import time

from . import _files, _layout
from ._etcd import Etcd
from ._process import run

LIMIT = 1800


def main(settings_path: str) -> None:
    settings = _files.read_json(settings_path)
    access, directory = settings["access"], settings["directory"]
    etcd = Etcd.of(access).at(f"https://127.0.0.1:{_layout.ETCD_CLIENT_PORT}")
    prefix = f"{settings['name']}-{access['node_name']}-"
    path = f"{directory}/{prefix}{int(time.time())}.tar{'.gz' if settings['compress'] else ''}"
    os.umask(0o077)
    _files.make_directory(directory, 0o700)
    with tempfile.TemporaryDirectory(dir=directory, prefix=".slipway-") as scratch:
        etcd.call("snapshot", "save", f"{scratch}/etcd.db", limit=LIMIT)
        run(
            [os.path.join(os.path.dirname(etcd.etcdctl), "etcdutl"), "snapshot", "status", f"{scratch}/etcd.db"],
            timeout=LIMIT,
        )
        _files.write_json(f"{scratch}/snapshot.json", {"format": _layout.FORMAT, "cluster": settings["cluster"]})
        with open(f"{scratch}/archive", "wb") as stream:
            with tarfile.open(fileobj=stream, mode="w:gz" if settings["compress"] else "w") as archive:
                archive.add(f"{scratch}/snapshot.json", "snapshot.json")
                archive.add(etcd.layout.keys, "pki")
                archive.add(f"{scratch}/etcd.db", "etcd.db")
            stream.flush()
            os.fsync(stream.fileno())
        _files.replace(f"{scratch}/archive", path)
    print(f"Saved {path}")
    for name in expired(os.listdir(directory), prefix, settings["retention"]):
        _files.remove(f"{directory}/{name}")


def expired(names: list[str], prefix: str, retention: int) -> list[str]:
    """This server's scheduled snapshots beyond the newest `retention`. With 0, all are kept."""
    pattern = re.compile(re.escape(prefix) + r"(\d+)\.tar(\.gz)?")
    ours = sorted((int(found[1]), name) for name in names if (found := pattern.fullmatch(name)))
    return [name for _, name in ours[:-retention]] if retention else []
