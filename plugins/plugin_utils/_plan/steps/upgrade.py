"""The steps of an upgrade.

Until its turn in the rolling restart, a component is converged at the version that it runs. So no new version starts
before the snapshot, and no kubelet upgrades before the API servers, even one that was down or has only just joined.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from ....module_utils._base.paths import FOR_UPGRADE
from ....module_utils._base.version_numbers import series
from ....module_utils._model.backup_steps import TakeSnapshot
from ....module_utils._model.component import Component
from ....module_utils._model.component_steps import RestartComponents
from ....module_utils._model.host_steps import TidyPrograms
from ....module_utils._model.node_steps import Admit, Caller, DrainForUpgrade, ResumeAfterUpgrade, UncordonAfterFailure
from ..._formats import releases
from ..._formats.faults import name_hosts
from ..._options.datastore import YOUR_JOB
from ..components import node_services, provision, runtime, snapshots, stages, staging
from ..components.stages import Components
from ..state import inputs, versions
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task
from ..state.versions import CONTROL_PLANE, ON_EVERY_NODE, Move
from . import node as node_steps


def as_running(node: Node, situation: Situation, wanted: Components) -> Components:
    """`wanted`, but each component at the versions that it runs."""
    if not versions.unfinished(node, situation):
        return wanted
    built: dict[str, dict[str, Component]] = {}

    def present(component: Component) -> Component:
        found = versions.running(node, situation, component.name)
        if str(found) not in built:
            own = stages.of(replace(node, versions=found), situation)
            built[str(found)] = {each.name: each for each in own.in_order}
        return built[str(found)][component.name]

    stage_names = [field.name for field in fields(wanted) if field.name != "command_lines"]
    changes: dict[str, Any] = {stage: [present(each) for each in getattr(wanted, stage)] for stage in stage_names}
    return replace(wanted, **changes)


def add(plan: Plan, situation: Situation, wanted: Mapping[str, Components]) -> Situation:
    """Adds every restart, with or without a change of version. Returns the situation that they lead to."""
    moving = [node for node in situation.selected if versions.unfinished(node, situation)]
    obstacle = _obstacle(situation, wanted) if moving else ""
    after = situation if obstacle else versions.afterwards(situation)
    if obstacle:
        plan.postponed.append(f"{name_hosts([node.host.name for node in moving])}: the upgrade waits {obstacle}.")
    for node in () if obstacle else moving:
        staging.try_out(plan, situation, node)
    snapshot_host = "" if obstacle else _snapshot(plan, situation, moving)
    for node in situation.selected:
        # The cluster's versions are among the files of some components.
        own = wanted[node.host.name] if after is situation else stages.of(node, after)
        if node not in moving:
            node_steps.restart(plan, situation, node, own)
            if situation.view.node(node.name).cordoned_by == FOR_UPGRADE:
                _resume(plan, situation, node)
        elif not obstacle:
            _control_plane(plan, situation, node, own, snapshot_host)
            _node(plan, situation, node, own, snapshot_host)
        if not obstacle and (node in moving or (node.host.is_server and after is not situation)):
            _record(plan, situation, after, node)
    return after


def _obstacle(situation: Situation, wanted: Mapping[str, Components]) -> str:
    """Why the upgrade must wait, if it must. While any API server cannot upgrade, no kubelet may."""
    if situation.unknown_servers:
        names = ", ".join(host.name for host in situation.unknown_servers)
        return f"until {names} can be read or has been removed with remove_node"
    if situation.membership.postponed:
        return "until all servers have joined"
    if situation.membership.voters == 2 and any(
        "etcd" in stages.pending(node, wanted[node.host.name]) for node in situation.selected
    ):
        return "for a restart of etcd, and with two servers that would lose quorum. Add a third, or remove one"
    return ""


def _servers(situation: Situation) -> tuple[str, ...]:
    return tuple(node.host.name for node in situation.servers)


def _snapshot(plan: Plan, situation: Situation, moving: Sequence[Node]) -> str:
    """Returns the server that takes it, if any. A snapshot after the control plane has upgraded could not undo that."""
    servers = [node for node in moving if node.host.is_server and node.host.settled]
    begun = any(
        versions.running(node, situation, name) != versions.recorded(node, situation)
        for node in servers
        for name in (*CONTROL_PLANE, "containerd", "kubelet")
    )
    if not servers or (begun and not any(versions.moves(node, situation, CONTROL_PLANE) for node in servers)):
        return ""
    if situation.membership.external:
        plan.warnings.append(f"No snapshot is taken before this upgrade. {YOUR_JOB}")
        return ""
    host = servers[0].host
    running = snapshots.as_running(host, situation.view.settings or host.record.cluster)
    settings = snapshots.settings(host, *running, "during-upgrade" if begun else "before-upgrade")
    check_message = f"save a snapshot in {settings.directory}"
    plan.add(
        host, Task.UPGRADE_SNAPSHOT, TakeSnapshot(settings), check_message=check_message, requires=_servers(situation)
    )
    return host.name


def _restarts(
    situation: Situation,
    node: Node,
    own: Sequence[Component],
    moves: Sequence[Move],
    retired: Sequence[str],
    snapshot_host: str,
) -> RestartComponents:
    return replace(
        node_steps.restart_spec(situation, node, own, retired),
        advice=_advice(situation, node),
        upgrading=True,
        moves=list(map(str, moves)),
        members=[server.client_url for server in situation.servers if server is not node],
        snapshot=inputs.output_of(Task.UPGRADE_SNAPSHOT, "path", snapshot_host) if snapshot_host else "",
        snapshot_host=snapshot_host,
    )


def _advice(situation: Situation, node: Node) -> str:
    wanted, before = node.versions["kubernetes"], versions.recorded(node, situation)["kubernetes"]
    if series(wanted) > series(before):
        first = next((server.host for server in situation.servers if server.host.settled), None)
        place = f", in {snapshots.directory(first)} on {first.name}" if first else ""
        way = "your own snapshot of the external etcd" if node.datastore else f"the snapshot before-upgrade-*{place}"
        return (
            f"Run again with another 1.{releases.minor(wanted)} release, or with the cause corrected. Once an API "
            f"server has run it, the only way back to {before} is {way}."
        )
    return "Run again with the cause corrected, with another version, or with the version set back."


def _pending(node: Node, own: Components, stage: Sequence[Component]) -> set[str]:
    return {each.name for each in stage} & set(stages.pending(node, own))


def _control_plane(plan: Plan, situation: Situation, node: Node, own: Components, snapshot_host: str) -> None:
    stage, moves = [*own.etcd, *own.control_plane], versions.moves(node, situation, CONTROL_PLANE)
    if moves or _pending(node, own, stage):
        spec = _restarts(situation, node, stage, moves, [], snapshot_host)
        if any("kubelet" in each.run_by for each in stage):
            runners = [each for each in as_running(node, situation, own).node if each.name == "kubelet"]
            spec = replace(spec, runners=runners)
        plan.add(node.host, Task.RESTART, spec, supports_check_mode=True, requires=_servers(situation))


def _node(plan: Plan, situation: Situation, node: Node, own: Components, snapshot_host: str) -> None:
    host, access, servers = node.host, _caller(situation, node), _servers(situation)
    moves = versions.moves(node, situation, ON_EVERY_NODE)
    # Alone, a node has nowhere to send its pods. They keep running while the kubelet restarts.
    alone = len(situation.nodes) == 1 and set(situation.view.nodes) <= {node.name} and not situation.by_token
    drained = not alone and any(move.is_minor and move.package != "runc" for move in moves)
    if drained:
        drain = DrainForUpgrade(access, node.name, host.settings.variables.drain_timeout)
        plan.add(host, Task.UPGRADE_DRAIN, drain, check_message=f"cordon and drain {node.name}", requires=servers)
    if drained or situation.view.node(node.name).cordoned_by == FOR_UPGRADE:
        plan.add(host, Task.UPGRADE_GIVE_BACK, UncordonAfterFailure(access, node.name))
    stage, retired = [*own.runtime, *own.node], stages.retired(node, own)
    if moves or retired or _pending(node, own, stage):
        spec = _restarts(situation, node, stage, moves, retired, snapshot_host)
        plan.add(host, Task.UPGRADE, spec, supports_check_mode=True, requires=servers)
    _resume(plan, situation, node)


def _resume(plan: Plan, situation: Situation, node: Node) -> None:
    spec = ResumeAfterUpgrade(
        access=_caller(situation, node),
        node=node.name,
        timeout=node.timeout,
        version=node.versions["kubernetes"],
        without_network=not node_services.has_pod_network(node, situation),
    )
    found = situation.view.node(node.name)
    drained = Task.UPGRADE_DRAIN in plan.steps.get(node.host.name, ()) and not found.cordoned
    check_message = f"uncordon {node.name}" if drained or found.cordoned_by == FOR_UPGRADE else ""
    plan.add(node.host, Task.UPGRADE_RESUME, spec, check_message=check_message)


def _caller(situation: Situation, node: Node) -> Caller:
    return situation.access(situation.lead) if situation.lead else node_steps.kubelet_access(node, situation)


def _record(plan: Plan, situation: Situation, after: Situation, node: Node) -> None:
    """The host's record is written last, so that the next run finishes an interrupted upgrade."""
    before = versions.recorded(node, situation)
    plugins = releases.CNI_PLUGINS if before["cni"] != node.versions["cni"] else ()
    copies = {node.program("cni", plugin): f"{runtime.cni_bin(node)}/{plugin}" for plugin in plugins}
    plan.add(
        node.host,
        Task.TIDY,
        TidyPrograms(node.layout.data, copies, dict(node.versions), before),
        supports_check_mode=True,
    )
    listed = ", ".join(f"{package} {node.versions[package]}" for package in versions.packages(node))
    plan.add(node.host, Task.RECORD, provision.spec(node, after), check_message=f"record {listed}")


def record_cluster(plan: Plan, situation: Situation, after: Situation) -> None:
    """To be called once the plan has its `admit` step, which records the versions that are true at its start."""
    admit = plan.cluster_steps[Task.ADMIT].spec_as(Admit)
    if after is not situation and admit.cluster:
        spec = Admit(admit.access, admit.timeout, replace(admit.cluster, settings=after.cluster))
        check_message = "record the cluster's new versions"
        plan.add(None, Task.RECORD_VERSIONS, spec, check_message=check_message, requires=_servers(situation))
