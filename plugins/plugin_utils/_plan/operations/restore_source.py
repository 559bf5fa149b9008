"""The first plan of restore.yml: find what slipway_snapshot names, and have one server check it."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from ....module_utils._base.errors import SlipwayError
from ....module_utils._base.paths import RESTORE_UNDER_WAY, Layout
from ....module_utils._model.backup_steps import ENCRYPTED_SUFFIX, ArchiveAccess, FindSnapshot
from ....module_utils._model.own_state import Remedy
from ....module_utils._model.record import RestoreMarker
from ....module_utils._model.survey import SnapshotSource
from ..._formats import version_table
from ..._formats.faults import Fault
from ..checks import own_state
from ..components import snapshots
from ..state import versions
from ..state.controller_steps import ChooseSnapshot
from ..state.model import Host, Plan, Request
from ..state.recorded import Recorded
from ..state.tasks import Task
from ..steps import external_etcd

SURVIVOR = "survivor"
VARIABLE = "slipway_snapshot"
FORMS = f"Give a snapshot's name, a path on a server or the controller, an s3:// address, or `{SURVIVOR}`."


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    servers = [host for host in request.hosts if host.is_server]
    refusals = external_etcd.not_ours(servers, "Stop the API servers, restore it there, and run site.yml.")
    result.faults += refusals or _faults(cluster, servers)
    if result.faults:
        return result
    asked = servers[0].settings.variables.snapshot
    if asked == SURVIVOR and not _needs_rescue(result, servers):
        return result
    names, folder = [server.name for server in servers], snapshots.bucket_address(servers[0])
    for host in servers:
        wal = Layout(host.data_dir).wal if asked == SURVIVOR and _survives(host) else ""
        result.add(
            host, Task.RESTORE_FIND, FindSnapshot(host.data_dir, _paths(host, asked), wal), supports_check_mode=True
        )
        result.add(host, Task.RESTORE_VERIFY, ChooseSnapshot(asked, names, folder, archive_access(host)))
    # The second plan is made in the same play, and has checks for the agents too.
    result.groups["restore_check"] = [host.name for host in cluster.selected if host.survey]
    return result


def archive_access(host: Host) -> ArchiveAccess:
    variables = host.settings.variables
    return ArchiveAccess(variables.backup_passphrase, snapshots.bucket(host), variables.env, variables.ca_certificates)


def _faults(cluster: Recorded, servers: Sequence[Host]) -> list[Fault]:
    if not servers:
        return [Fault(host.name, "", "The inventory lists no server.", "List them.") for host in cluster.selected]
    faults = [fault for host in cluster.selected if host.survey for fault in host.settings.faults]
    for host in servers:
        asked = host.settings.variables.snapshot
        if not host.survey:
            problem = "This server could not be read, so it cannot be stopped, and would go on with the old data."
            remedy = "Make it reachable. If it is gone for good, take it out of the inventory."
            faults.append(Fault(host.name, "", problem, remedy))
        elif not host.selected:
            faults.append(Fault(host.name, "", "A restore takes every server.", "Run without --limit."))
        elif not asked:
            faults.append(Fault(host.name, VARIABLE, "It does not say what to restore.", FORMS))
        elif servers[0].survey and asked != servers[0].settings.variables.snapshot:
            faults.append(Fault(host.name, VARIABLE, f"It is not the same as on {servers[0].name}.", "Give it by -e."))
    read = [host for host in servers if host.survey]
    faults += _unlisted_members(read)
    return faults + cluster.unconfirmed(read, "This stops every server, and replaces the cluster's data.")


def _unlisted_members(servers: Sequence[Host]) -> list[Fault]:
    listed = {host.record.access.peer_url for host in servers}
    return [
        Fault(
            host.name,
            "",
            f"etcd has a running member that the inventory does not list, at {member.peer_url}.",
            "List that server, or power it off for good.",
        )
        for host in servers
        for member in host.survey.members
        if member.peer_url not in (*listed, *host.survey.silent)
    ]


def _survives(host: Host) -> bool:
    whole = not host.survey.damaged(Remedy.COPY_FROM_SERVER)
    return bool(host.survey.ca and host.survey.wal and host.record.access and whole)


def _under_way(host: Host) -> RestoreMarker | None:
    marker = host.survey.restore
    return marker if marker and marker.state == RESTORE_UNDER_WAY else None


def _needs_rescue(result: Plan, servers: Sequence[Host]) -> bool:
    """If not, either the faults say why, or site.yml can do the rest."""
    for host in servers:
        marker = _under_way(host)
        if marker is None:
            continue
        if marker.asked == SURVIVOR:
            return True
        problem = f"The restore of {marker.asked} was cut off, and has set data aside."
        result.faults.append(Fault(host.name, VARIABLE, problem, "Name that snapshot again, or another."))
        return False
    if any(host.survey.members for host in servers):
        result.warnings.append("etcd has a quorum, so nothing needs restoring. The run goes on as site.yml.")
        return False
    if not any(map(_survives, servers)):
        problem = "No server has both etcd's data and the cluster's keys."
        result.faults += [Fault(host.name, VARIABLE, problem, "Name a snapshot instead.") for host in servers]
        result.faults += [fault for host in servers for fault in own_state.lost_keys(host, "which the rescue needs")]
    for host in filter(_survives, servers):
        if not version_table.etcd(version := versions.on_host(host, "etcd", "etcd")).known_log:
            problem = f"The rescue writes to a copy of etcd's log, and has not been run with etcd {version}."
            result.faults.append(Fault(host.name, VARIABLE, problem, "Name a snapshot instead."))
    return not result.faults


def _paths(host: Host, asked: str) -> list[str]:
    if asked == SURVIVOR:
        # What a restore that was cut off has already rescued.
        return [marker.path] if (marker := _under_way(host)) else []
    if "/" in asked:
        return [asked] if asked.startswith("/") else []
    return [f"{snapshots.directory(host)}/{asked}{suffix}" for suffix in ("", ".tar", ".tar.gz")]


def choose(spec: ChooseSnapshot, found: Mapping[str, Mapping[str, Any]], local: str) -> tuple[str, SnapshotSource]:
    """The server to restore, and its source. `found` is by server, and `local` a file on the controller, if any."""
    asked, first = spec.asked, spec.servers[0]
    for host, own in found.items():
        if own["path"]:
            return host, SnapshotSource("server", own["path"], f"{own['path']} on {host}")
    if asked == SURVIVOR:
        return _furthest(found), SnapshotSource(SURVIVOR, "", "the survivor's data")
    if local:
        return first, SnapshotSource("controller", local, local)
    if "/" not in asked and spec.folder:
        asked = posixpath.join(spec.folder, asked + ENCRYPTED_SUFFIX * (not asked.endswith(ENCRYPTED_SUFFIX)))
    if asked.startswith("s3://"):
        return first, SnapshotSource("s3", asked, asked)
    raise SlipwayError(f"{VARIABLE}: There is no file {asked} on a server or the controller. {FORMS}")


def _furthest(found: Mapping[str, Mapping[str, Any]]) -> str:
    logs = {host: own for host, own in found.items() if "position" in own}
    if not logs:
        raise SlipwayError(f"{VARIABLE}: The snapshot that was made of the survivor is gone. Name another.")
    if len({own["etcd_cluster"] for own in logs.values()}) > 1:
        raise SlipwayError(
            f"{', '.join(logs)} hold the data of different etcd clusters. Take the stale ones out of the inventory."
        )
    return max(logs, key=lambda host: logs[host]["position"])
