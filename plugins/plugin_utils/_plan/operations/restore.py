"""The plan of restore.yml. It is made twice: to check the snapshot, and then with what the snapshot says."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.version_numbers import numbers
from ....module_utils._model import key_state
from ....module_utils._model.backup_steps import (
    BeginRestore,
    InstallSnapshot,
    RescueSurvivor,
    ResumeAfterFailure,
    SetDataAside,
    StopForRestore,
    UnpackSnapshot,
)
from ....module_utils._model.cluster import LASTING, ClusterView
from ....module_utils._model.host_steps import Provision
from ....module_utils._model.key_state import KeyState
from ....module_utils._model.record import NodeRecord
from ....module_utils._model.survey import CheckedSnapshot
from ..._formats.faults import Fault, name_hosts
from ..checks import identity as identity_checks
from ..components import provision, snapshots
from ..components.vip import NAME as FLOATING_ADDRESS
from ..state import cluster as cluster_settings
from ..state import identity, inputs, vip
from ..state.membership import Membership
from ..state.model import Host, Plan, Request
from ..state.node import Node, identify
from ..state.situation import Situation
from ..state.tasks import Task
from . import restore_source, site
from .restore_source import SURVIVOR, VARIABLE

# Their minor version decides how the data is stored.
STORING = {"kubernetes": "slipway_version", "etcd": "slipway_versions"}
REVIVED = {
    key_state.ADMINS: "the administrators' kubeconfigs that were revoked",
    key_state.SECRETS: "the encryption key that was retired",
    key_state.SERVICE_ACCOUNTS: "the service account tokens that were revoked",
    key_state.CA: "every certificate and kubeconfig of the old CAs, and ends those of the new",
}
# containerd goes on running, and a server that holds the floating address is no stranger to it.
KEPT = ("containerd", FLOATING_ADDRESS)
_VERSION = re.compile(r"\d{1,4}\.\d{1,4}\.\d{1,4}(-[\w.]{1,40})?", re.ASCII)


def identity_faults(request: Request) -> list[Fault]:
    if any(host.settings.variables.snapshot == SURVIVOR for host in request.hosts):
        return identity_checks.faults(request)
    checked = next((host.survey.snapshot for host in request.hosts if host.survey.snapshot), None)
    opened = identity.in_settings(checked.cluster, checked.ca) if checked and checked.ca else None
    return identity_checks.restore_faults(request, opened)


def plan(request: Request) -> Plan:
    first = next((host for host in request.hosts if host.survey.snapshot), None)
    if first is None or first.survey.snapshot is None:
        return restore_source.plan(request)
    result, snapshot = Plan(), first.survey.snapshot
    if snapshot.source.kind == SURVIVOR:
        __, taken = snapshots.as_running(first, first.record.cluster)
        snapshot = replace(snapshot, cluster=taken, ca=first.survey.ca, keys=first.survey.keys)
    elif not snapshot.ca:
        result.warnings.append(
            f"In check mode, {first.name} cannot install what opens the snapshot, so it was not checked. A real run "
            "checks it, stops every server, sets their data aside, restores it and goes on as site.yml."
        )
        return result
    cluster = _settings([host for host in request.hosts if host.is_server], snapshot.cluster, result.faults)
    if result.faults:
        return result
    cluster[identity.KEY] = identity.in_settings(snapshot.cluster, snapshot.ca)
    cluster.update(vip.settle([host for host in request.hosts if host.is_server and host.survey], {}, True))
    situation = _afterwards(request, first.name, snapshot, cluster)
    # Whatever site.yml would refuse afterwards is refused now, while nothing has stopped.
    following = site.plan(situation.request)
    result.faults += following.faults
    if not result.faults:
        _borrow(result, following, first)
        _add_steps(result, request, situation, snapshot)
        result.warnings += _revived(request, snapshot)
    return result


def _settings(servers: Sequence[Host], taken: Mapping[str, Any], faults: list[Fault]) -> dict[str, Any]:
    """The inventory's settings, which must agree with the fixed ones that the snapshot was taken under."""
    unrecorded = [replace(host, survey=replace(host.survey, record=NodeRecord())) for host in servers]
    own = cluster_settings.settle(unrecorded, {}, faults)
    versions = taken.get("versions")
    if not (isinstance(versions, dict) and all(_VERSION.fullmatch(str(versions.get(name))) for name in STORING)):
        faults.append(Fault(servers[0].name, VARIABLE, "Its snapshot.json names no versions.", "Choose another."))
        return own
    for key in (*cluster_settings.FIXED, "network"):
        if taken.get(key, own[key]) != own[key] and (key != "network" or not faults):
            option, shown = "flannel-conf" if key == "network" else key, cluster_settings.shown
            problem = f"{option} is {shown(taken[key])} in the snapshot, and cannot become {shown(own[key])}."
            faults += [host.fault(option, problem, "Set it as the snapshot has it.") for host in servers]
    running: Mapping[str, str] = next((host.record.versions for host in servers if host.settled and host.record), {})
    wanted = cluster_settings.wanted_versions(servers[0])
    chosen = {**own["versions"], **running}
    for name, variable in STORING.items():
        candidates = (wanted.get(name), running.get(name), versions[name])
        minor = numbers(versions[name])[:2]
        chosen[name] = next(each for each in candidates if each and numbers(each)[:2] == minor)
        if wanted.get(name, chosen[name]) != chosen[name]:
            problem = f"The snapshot was taken under {name} {versions[name]}, and cannot start under {wanted[name]}."
            faults += [host.fault(variable, problem, "Restore with that version, then upgrade.") for host in servers]
    # What a cluster was given when it was new comes back with it, and nothing that it lacked is added.
    given = (*cluster_settings.NEW_DEFAULTS, *LASTING)
    kept = {key: value for key, value in own.items() if key not in given}
    return {**kept, **{key: taken[key] for key in given if key in taken}, "versions": chosen}


def _revived(request: Request, snapshot: CheckedSnapshot) -> Iterator[str]:
    """What was revoked after the snapshot, as far as the servers still know."""
    surveys = [host.survey for host in request.hosts if host.is_server]
    rotated = max((survey.keys for survey in surveys), key=lambda keys: keys.serial).rotated
    for kind, what in REVIVED.items():
        if kind in rotated and rotated[kind] != snapshot.keys.rotated.get(kind):
            yield (
                f"The snapshot is from before a rotation of {kind}. It brings back {what}. "
                f"Run the playbook rotate with slipway_rotate={kind} afterwards."
            )
    if any(survey.cluster.users for survey in surveys) and snapshot.source.kind != SURVIVOR:
        yield (
            "The snapshot brings back the users that it has, with their kubeconfigs. "
            "Those that are not in slipway_users lose access again in this run, if that variable is set."
        )


def _afterwards(request: Request, first: str, snapshot: CheckedSnapshot, cluster: Mapping[str, Any]) -> Situation:
    """The hosts as site.yml will find them."""
    hosts = [_cleared(host, snapshot.ca, cluster) if host.survey else host for host in request.hosts]
    read = [host for host in hosts if host.survey]
    nodes = tuple(identify(host, cluster_settings.versions_of(host, cluster), [], cluster) for host in read)
    restored = next(node for node in nodes if node.host.name == first)
    joiners = tuple(node for node in nodes if node.host.is_server and node is not restored)
    situation = Situation(
        request, cluster, nodes, (), Membership(members=(restored,), joiners=joiners), ClusterView(), False
    )
    record = restored.host.record if restored.host.settled else provision.record(restored, situation)
    survey = replace(
        restored.host.survey, record=record, ca=snapshot.ca, keys=snapshot.keys, wal=True, bootstrapped=True
    )
    hosts = [replace(host, survey=survey) if host.name == first else host for host in hosts]
    return replace(situation, request=replace(request, hosts=tuple(hosts)))


def _cleared(host: Host, ca: str, cluster: Mapping[str, Any]) -> Host:
    survey = replace(
        host.survey,
        ca="",
        ca_key_id="",
        keys=KeyState(),
        wal=False,
        bootstrapped=False,
        bootstrap=None,
        member_id="",
        known_servers=[],
        stamps={},
        expiry={},
        restore=None,
        snapshot=None,
        members=[],
        silent=[],
        cluster=ClusterView(),
        unreadable_record="",
        # The restore replaces the rest, or site.yml mends it afterwards.
        damage=[] if host.record else host.survey.damage,
    )
    if survey.node_ca != ca:
        survey = replace(survey, node_ca="", identity_expiry=0)
    if host.record:
        versions = dict(host.record.versions)
        for name in STORING:
            if host.is_server or numbers(versions[name]) > numbers(cluster["versions"][name]):
                versions[name] = cluster["versions"][name]
        record = replace(host.record, cluster_id=cluster[identity.KEY], versions=versions)
        survey = replace(
            survey,
            record=replace(record, cluster=cluster) if host.is_server else record,
            components={name: state for name, state in survey.components.items() if name in KEPT},
        )
    return replace(host, survey=survey)


def _borrow(result: Plan, following: Plan, first: Host) -> None:
    """Takes site.yml's checks for all hosts, and its steps that get etcd's programs onto the first server."""
    for host, steps in following.steps.items():
        plays = ("preflight", "host") if host == first.name else ("preflight",)
        result.steps[host] = {task: step for task, step in steps.items() if task.plays[0] in plays}
    result.groups["preflight"] = following.groups.get("preflight", [])
    own = result.steps[first.name]
    if first.settled and first.record:
        # Until its data has moved, the server stays on record as what it is.
        spec = replace(own[Task.PROVISION].spec_as(Provision), record=first.record)
        own[Task.PROVISION] = replace(own[Task.PROVISION], spec=spec)
    result.export = following.export


def _add_steps(result: Plan, request: Request, situation: Situation, snapshot: CheckedSnapshot) -> None:
    before = {host.name: host for host in request.hosts}
    records = {host.name: host.record for host in situation.request.hosts}
    first, foreign, ids = situation.servers[0], [], identity.of_hosts(request.hosts)
    every_server = tuple(host.name for host in request.hosts if host.is_server)
    for node in situation.nodes:
        host = before[node.host.name]
        if not (host.record or node is first):
            continue
        foreign_identity = host.survey.node_ca not in ("", snapshot.ca)
        if host.ca != snapshot.ca and ids[host.name] not in ("", situation.cluster[identity.KEY]):
            foreign.append(host.name)
        ports = [paths.ETCD_PEER_PORT, situation.cluster["https-listen-port"]] if host.is_server else []
        stop = StopForRestore(host.data_dir, node.timeout, node.ip, ports)
        result.add(host, Task.RESTORE_STOP, stop, check_message="stop all but containerd and the pods")
        # site.yml infers etcd's size from the restored server's list, so that list names only the server itself.
        servers = {situation.known_servers[first.name]} if node is first else set(situation.known_servers.values())
        clear = SetDataAside(
            host.data_dir,
            host.name,
            node is first,
            foreign_identity,
            records[host.name],
            sorted(servers),
            host.is_server,
        )
        check_message = "set etcd's data and the keys aside" if host.survey.ca else "record the servers"
        result.add(host, Task.RESTORE_SET_ASIDE, clear, check_message=check_message, requires=every_server)
    _add_first(result, situation, first, before[first.host.name], snapshot, every_server)
    _add_resume(result, [before[name] for name in every_server if Task.RESTORE_STOP in result.steps.get(name, ())])
    if foreign:
        result.warnings.append(f"The snapshot is of another cluster than the one on {name_hosts(foreign)}.")


def _add_resume(result: Plan, servers: Sequence[Host]) -> None:
    """It acts only after a failure. Once an earlier restore has begun to move data, there is nothing to go back to."""
    if any(host.survey.restore and host.survey.restore.state == paths.RESTORE_UNDER_WAY for host in servers):
        return
    names = [host.name for host in servers]
    for host in servers:
        running = [name for name, state in host.survey.components.items() if state.active or state.enabled]
        resume = ResumeAfterFailure(host.data_dir, running, host.survey.restore, names, inputs.failed_hosts())
        result.add(host, Task.RESTORE_RESUME, resume)


def _add_first(
    result: Plan, situation: Situation, node: Node, host: Host, snapshot: CheckedSnapshot, servers: tuple[str, ...]
) -> None:
    rescued = snapshot.source.kind == SURVIVOR
    source = inputs.output_of(Task.RESTORE_RESCUE, "source", host.name) if rescued else snapshot.source
    archive, token = restore_source.archive_access(host), situation.request.entropy
    unpack = UnpackSnapshot(source, archive, situation.access(node), snapshot.checksum, token)
    if rescued:
        settings = snapshots.settings(host, *snapshots.as_running(host, host.record.cluster), SURVIVOR)
        rescue = RescueSurvivor(settings, node.timeout)
        result.add(
            host, Task.RESTORE_RESCUE, rescue, check_message="save this server's data as a snapshot", requires=servers
        )
        result.add(host, Task.RESTORE_UNPACK_RESCUED, unpack, check_message="unpack that snapshot")
    else:
        result.add(host, Task.RESTORE_UNPACK, unpack, check_message=f"unpack {snapshot.source.name}")
    begin = BeginRestore(node.layout.data, host.settings.variables.snapshot, source)
    result.add(host, Task.RESTORE_BEGIN, begin, requires=servers)
    check_message = f"restore {snapshot.source.name}, and go on as site.yml"
    result.add(host, Task.RESTORE_INSTALL, InstallSnapshot(node.layout.data), check_message=check_message)
