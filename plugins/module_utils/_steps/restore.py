"""Puts a snapshot on one server, as a cluster of one. site.yml then joins the others to it as fresh hosts.

From `begin` to the end of `install`, a marker on that server keeps site.yml away from the half-moved data.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import socket
import time
from collections.abc import Iterator

from .._backup import survivor
from .._backup.snapshots import LIMIT
from .._base import files, paths, systemd
from .._base.errors import SlipwayError, describe
from .._base.outcome import Outcome
from .._base.paths import RESTORE_INSTALLED, RESTORE_UNDER_WAY, Layout
from .._base.process import run
from .._base.waiting import wait_for
from .._cluster.record import cluster_record
from .._components import installed
from .._components.guard import SMALL_FILES, guarded, start_again
from .._etcd.client import Etcd
from .._kube.access import admin_api, patiently
from .._model import stored
from .._model.backup_steps import (
    BeginRestore,
    FinishRestore,
    InstallSnapshot,
    RescueSurvivor,
    ResumeAfterFailure,
    SetDataAside,
    StopForRestore,
    UnpackSnapshot,
)
from .._model.record import RestoreMarker
from .._model.removal_steps import DeleteNodes
from .._model.serialization import dump
from .._model.survey import SnapshotSource
from . import remove_node, restore_source

LEAST_BUMP = 1_000_000_000
API_UNIT = "slipway-kube-apiserver.service"
STARTED_AGAIN = "The restore failed before it had moved any data, so the servers were started again."
# Old members that started again could form a second cluster beside the restored one.
STAYS_STOPPED = (
    "The restore has begun to move data, so the old cluster is not started again. "
    "Nothing is deleted. Correct the cause, and run the playbook restore again."
)
AGENT_LEFT = "The restore goes on without this agent. Correct the cause, and run site.yml."


def _staging(layout: Layout) -> str:
    return f"{layout.etcd}-restored"


def prepare(spec: UnpackSnapshot, check_mode: bool) -> Outcome:
    """Builds the new data beside the old."""
    access = spec.access
    etcd = Etcd.of(access)
    staging, etcdutl = _staging(etcd.layout), etcd.beside("etcdutl")
    for directory in (os.path.dirname(etcd.layout.keys), os.path.dirname(staging)):
        files.make_directory(directory, 0o700)
    shutil.rmtree(staging, ignore_errors=True)
    files.make_directory(staging, 0o700)
    database = f"{staging}/etcd.db"
    try:
        contents = restore_source.unpack(spec.source, spec.archive, database)
        if spec.checksum not in ("", contents.checksum):
            raise SlipwayError(f"{spec.source.name} has changed since it was checked. Run again.")
        status = json.loads(run([etcdutl, "snapshot", "status", database, "--write-out=json"], timeout=LIMIT).stdout)
        options = {
            "data-dir": f"{staging}/etcd",
            "name": access.node_name,
            "initial-advertise-peer-urls": access.peer_url,
            "initial-cluster": f"{access.node_name}={access.peer_url}",
            "initial-cluster-token": spec.token,
            "bump-revision": bump(status["revision"], time.time()),
            "mark-compacted": "true",
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        run([etcdutl, "snapshot", "restore", database, *flags], timeout=LIMIT)
        for name, data in contents.keys.items():
            if name != os.path.basename(etcd.layout.bootstrap):
                files.write(f"{staging}/pki/{name}", data)
    except (SlipwayError, OSError):
        shutil.rmtree(staging, ignore_errors=True)
        raise
    files.remove(database)
    return Outcome([f"unpack {spec.source.name}"])


def bump(revision: int, now: float) -> int:
    """The revision bump follows the clock. With a fixed one, restoring a snapshot twice would lower the revision."""
    return LEAST_BUMP + max(0, int(now * 1e6) - revision)


def fence(spec: StopForRestore, check_mode: bool) -> Outcome:
    """Stops all but containerd, so pods go on. On a server, nothing comes back at boot either."""
    layout, outcome = Layout(spec.data_dir), Outcome()
    units = _units(layout, _components(layout))

    def still_open() -> str:
        return next((f"port {port} is still open" for port in spec.ports if _listens(spec.address, port)), "")

    # The room is for the steps that follow, which cannot be undone.
    with guarded(units, room=dict.fromkeys((layout.data, paths.UNITS), SMALL_FILES)) as guard:
        for unit in units if spec.ports else ():
            guard.disable(unit)
        systemd.reload()
        for unit in units:
            if unit == API_UNIT:
                # It has no state, and without etcd it would take a minute to stop.
                guard.kill(unit)
            guard.stop(unit)
            outcome.change(f"stop {unit}")
        wait_for("the control plane to stop", still_open, spec.timeout)
    return outcome


def resume(spec: ResumeAfterFailure, check_mode: bool) -> Outcome:
    """Undoes `fence` and `begin` if a step has failed on any server. No data has moved yet."""
    if set(spec.failed).isdisjoint(spec.servers):
        return Outcome()
    layout = Layout(spec.data_dir)
    units = _units(layout, [name for name in _components(layout) if name in spec.components])
    started = start_again(dict.fromkeys(units, systemd.Unit(enabled=True)))
    shutil.rmtree(_staging(layout), ignore_errors=True)
    if spec.marker:
        stored.write(layout.restore, spec.marker)
    else:
        files.remove(layout.restore)
    return Outcome([f"start {unit}" for unit in started], notices=[STARTED_AGAIN])


def _units(layout: Layout, names: list[str]) -> list[str]:
    return [found.unit for name in names if (found := installed.manifest(layout, name))]


def _components(layout: Layout) -> list[str]:
    return sorted(set(installed.names(layout)) - {"containerd"}, key=lambda name: name == "etcd")


def _listens(address: str, port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_connection((address, port), timeout=1):
        return True
    return False


def rescue(spec: RescueSurvivor, check_mode: bool) -> Outcome:
    path = survivor.rescue(spec.settings, spec.timeout)
    return Outcome([f"save {path}"], output={"source": dump(SnapshotSource("server", path, path))})


def begin(spec: BeginRestore, check_mode: bool) -> Outcome:
    path = spec.source.path if spec.source.kind == "server" else ""
    marker = RestoreMarker(RESTORE_UNDER_WAY, spec.asked, path)
    stored.write(Layout(spec.data_dir).restore, marker)
    return Outcome(["record that a restore is under way"])


@contextlib.contextmanager
def _on_failure(advice: str) -> Iterator[None]:
    try:
        yield
    except (SlipwayError, OSError) as error:
        raise SlipwayError(f"{describe(error)}\n{advice}") from None


def clear(spec: SetDataAside, check_mode: bool) -> Outcome:
    """Leaves a host as one that has no cluster's data, and that follows the restored cluster's versions."""
    layout = Layout(spec.data_dir)
    if spec.server:
        with _on_failure(STAYS_STOPPED):
            return _clear(layout, spec)
    with _on_failure(AGENT_LEFT), guarded(_units(layout, _components(layout))):
        return _clear(layout, spec)


def _clear(layout: Layout, spec: SetDataAside) -> Outcome:
    outcome = Outcome()
    # Their last good generation may be of a later version than the snapshot.
    for name in _components(layout):
        installed.uninstall(layout, name)
    for path in restore_source.set_aside_by_restore(layout):
        if os.path.isdir(path):
            outcome.notices.append(f"{spec.host}: set aside in {files.set_aside(path)}")
            outcome.change(f"set {path} aside")
    files.remove(layout.bootstrapped)
    if not spec.first:
        files.remove(layout.restore)
        shutil.rmtree(_staging(layout), ignore_errors=True)
    # The CA goes last, because the next run recognises a host of another cluster by its CA.
    for path in (os.path.dirname(paths.KUBELET_CLIENT), layout.node_ca) if spec.foreign_identity else ():
        if os.path.exists(path):
            outcome.change(f"set another cluster's identity aside in {files.set_aside(path)}")
    if spec.record and stored.write(layout.record, spec.record):
        stored.write(layout.record_copy, spec.record)
        outcome.change(layout.record)
    if os.path.exists(layout.known_servers) and files.write_json(layout.known_servers, spec.servers):
        outcome.change("record the servers")
    return outcome


@_on_failure(STAYS_STOPPED)
def install(spec: InstallSnapshot, check_mode: bool) -> Outcome:
    layout = Layout(spec.data_dir)
    staging, keys = _staging(layout), f"{layout.keys}.new"
    # The keys may be on another disk than etcd.
    shutil.rmtree(keys, ignore_errors=True)
    files.make_directory(keys, 0o700)
    for name in os.listdir(f"{staging}/pki"):
        files.write(f"{keys}/{name}", files.read_bytes(f"{staging}/pki/{name}") or b"")
    files.replace(keys, layout.keys)
    files.replace(f"{staging}/etcd", layout.etcd)
    shutil.rmtree(staging)
    files.write(layout.bootstrapped, "This server is a member of a cluster that was restored.\n")
    files.write_json(layout.restore, {**files.read_json(layout.restore), "state": RESTORE_INSTALLED})
    return Outcome(["put the snapshot's data and keys in place"])


def finish(spec: FinishRestore, check_mode: bool) -> Outcome:
    """A server that only the snapshot lists must leave the balancers: if it came back, it would serve the old data."""
    api = admin_api(spec.access)
    gone = sorted(patiently("the API", lambda: cluster_record(api), spec.timeout).servers.keys() - spec.servers)
    outcome = remove_node.forget(DeleteNodes(spec.access, spec.timeout, gone), check_mode)
    files.remove(spec.access.layout.restore)
    outcome.change("record that the restore has finished")
    return outcome
