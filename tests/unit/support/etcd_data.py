"""A member's data, as a real etcd wrote it."""

import gzip
from pathlib import Path

from ansible_collections.slipway.k8s.plugins.module_utils._base import files

RECORDED = Path(__file__).parents[1] / "module_utils/etcd/recorded"


def put(layout, minor="3.5"):
    places = {
        "wal": f"{layout.wal}/{0:016x}-{0:016x}.wal",
        "db": layout.database,
        "snap": f"{layout.snaps}/{2:016x}-{33:016x}.snap",
    }
    for name, path in places.items():
        files.write(path, gzip.decompress((RECORDED / minor / f"{name}.gz").read_bytes()))
