"""Makes a snapshot from the files of a member that has no quorum, and leaves those files as they are."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from .._base import files, paths, systemd
from .._base.errors import SlipwayError
from .._base.process import run
from .._base.waiting import PermanentError, wait_for
from .._etcd import backend, wal
from .._etcd.client import Etcd
from .._model.backup_steps import SnapshotSettings
from . import snapshots

# etcd wants a port even in the name of a Unix socket.
CLIENT, PEER = "client:0", "peer:0"
NO_QUOTA = 1 << 40


def rescue(settings: SnapshotSettings, limit: float) -> str:
    """The member must be stopped. Returns the snapshot's path."""
    etcd = Etcd.of(settings.access)
    with snapshots.workspace(settings) as scratch:
        snapshots.insist_on_room(scratch, etcd.layout.etcd, copies=3)
        if backend.applied_index(etcd.layout.database) > wal.read(etcd.layout.wal).position[1]:
            # The log adds nothing, and force-new-cluster cannot start from a database that is ahead of it.
            backend.copy_as_snapshot(etcd.layout.database, f"{scratch}/etcd.db")
            return snapshots.pack(settings, f"{scratch}/etcd.db")
        shutil.copytree(f"{etcd.layout.etcd}/member", f"{scratch}/copy/member")
        wal.commit_all(f"{scratch}/copy/member/wal")
        with _alone(etcd, scratch, limit) as endpoint:
            argv = [etcd.etcdctl, f"--endpoints={endpoint}", "snapshot", "save", f"{scratch}/etcd.db"]
            run(argv, env={"no_proxy": "*", "NO_PROXY": "*"}, timeout=snapshots.LIMIT)
        return snapshots.pack(settings, f"{scratch}/etcd.db")


@contextlib.contextmanager
def _alone(etcd: Etcd, scratch: str, limit: float) -> Iterator[str]:
    """Runs the copy as a cluster of one. It listens only on sockets that root alone can reach."""
    argv = [
        etcd.beside("etcd"),
        "--force-new-cluster",
        f"--data-dir={scratch}/copy",
        f"--quota-backend-bytes={NO_QUOTA}",
        f"--listen-peer-urls=unix://{PEER}",
        *(f"--{kind}-client-urls=unix://{CLIENT}" for kind in ("listen", "advertise")),
    ]
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir=paths.RUN) as sockets, open(f"{scratch}/log", "w") as log:
        process = subprocess.Popen(argv, cwd=sockets, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={})
        endpoint = f"unix://{os.path.join(sockets, CLIENT)}"

        def problem() -> str:
            if process.poll() is not None:
                raise PermanentError("etcd cannot start from a copy of this server's data.")
            # A read is answered only once all that is committed has been applied.
            read = [etcd.etcdctl, f"--endpoints={endpoint}", "get", "health"]
            run(read, env={"no_proxy": "*", "NO_PROXY": "*"})
            return ""

        try:
            try:
                wait_for("a copy of etcd", problem, limit)
            except SlipwayError as error:
                lines = systemd.telling_lines(files.read_text(log.name) or "", 10)
                raise SlipwayError(f"{error} Restore a snapshot instead. The end of its log:\n{lines}") from None
            yield endpoint
        finally:
            process.kill()
            process.wait()
