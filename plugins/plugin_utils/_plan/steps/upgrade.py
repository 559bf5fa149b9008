"""The steps of an upgrade.

Until its turn in the roll, a component is converged at the version that it runs. So nothing new starts before the
snapshot, and no kubelet before the API servers, not even one that was down or has only just joined.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from ....module_utils._base.paths import FOR_UPGRADE
from ....module_utils._components.rollback import series
from ....module_utils._model.component import Component
from ..._formats import releases
from ..._formats.faults import name_hosts
from ..._options.datastore import YOUR_JOB
from ..components import node_services, provision, runtime, snapshots, stages, staging
from ..components.stages import Components
from ..state import versions
from ..state.model import Plan, Step
from ..state.node import Node
from ..state.situation import Situation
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


def roll(plan: Plan, situation: Situation, wanted: Mapping[str, Components]) -> Situation:
    """Adds every restart, with or without a change of version. Returns the situation that they lead to."""
    moving = [node for node in situation.selected if versions.unfinished(node, situation)]
    obstacle = _obstacle(situation, wanted) if moving else ""
    after = situation if obstacle else versions.afterwards(situation)
    if obstacle:
        plan.postponed.append(f"{name_hosts([node.host.name for node in moving])}: the upgrade waits {obstacle}.")
    for node in () if obstacle else moving:
        staging.try_out(plan, situation, node)
    snapshot = {} if obstacle else _snapshot(plan, situation, moving)
    for node in situation.selected:
        # The cluster's versions are among the files of some components.
        own = wanted[node.host.name] if after is situation else stages.of(node, after)
        if node not in moving:
            node_steps.roll(plan, situation, node, own)
            if _entry(situation, node).get("cordoned_by") == FOR_UPGRADE:
                _resume(plan, situation, node)
        elif not obstacle:
            _control_plane(plan, situation, node, own, snapshot)
            _node(plan, situation, node, own, snapshot)
        if not obstacle and (node in moving or (node.host.is_server and after is not situation)):
            _record(plan, situation, after, node)
    return after


def _obstacle(situation: Situation, wanted: Mapping[str, Components]) -> str:
    """If one API server cannot move, no kubelet may."""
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


def _entry(situation: Situation, node: Node) -> Mapping[str, Any]:
    return situation.view.get("nodes", {}).get(node.name, {})


def _servers(situation: Situation) -> tuple[str, ...]:
    return tuple(node.host.name for node in situation.servers)


def _snapshot(plan: Plan, situation: Situation, moving: Sequence[Node]) -> dict[str, tuple[str, str, str]]:
    """Returns the inputs by which later steps can name it. Once the control plane has moved, none is of use."""
    servers = [node for node in moving if node.host.is_server and node.host.settled]
    begun = any(
        versions.running(node, situation, name) != versions.recorded(node, situation)
        for node in servers
        for name in (*CONTROL_PLANE, "containerd", "kubelet")
    )
    if not servers or (begun and not any(versions.moves(node, situation, CONTROL_PLANE) for node in servers)):
        return {}
    if situation.membership.outside:
        plan.warnings.append(f"No snapshot is taken before this upgrade. {YOUR_JOB}")
        return {}
    first = servers[0]
    step = snapshots.take(first, situation, "during-upgrade" if begun else "before-upgrade")
    plan.add(first.host.name, "before_upgrade", "snapshot", replace(step, requires=_servers(situation)))
    return {"snapshot": (first.host.name, "snapshot", "path")}


def _restarts(
    situation: Situation,
    node: Node,
    own: Sequence[Component],
    moves: Sequence[Move],
    retired: Sequence[str],
    snapshot: Mapping[str, tuple[str, str, str]],
) -> Step:
    spec = {
        **node_steps.roll_spec(situation, node, own, retired),
        "moves": list(map(str, moves)),
        "advice": _advice(situation, node),
        "members": [server.client_url for server in situation.servers if server is not node],
        "snapshot_host": snapshot["snapshot"][0] if snapshot else "",
    }
    return Step("_roll", spec, rehearse=True, inputs=snapshot, requires=_servers(situation))


def _advice(situation: Situation, node: Node) -> str:
    wanted, before = node.versions["kubernetes"], versions.recorded(node, situation)["kubernetes"]
    if series(wanted) > series(before):
        first = next((server.host for server in situation.servers if server.host.settled), None)
        place = f", in {snapshots.directory(first)} on {first.name}" if first else ""
        way = "your own snapshot of the outside etcd" if node.datastore else f"the snapshot before-upgrade-*{place}"
        return (
            f"Run again with another 1.{releases.minor(wanted)} release, or with the cause corrected. Once an API "
            f"server has run it, the only way back to {before} is {way}."
        )
    return "Run again with the cause corrected, with another version, or with the version set back."


def _pending(node: Node, own: Components, stage: Sequence[Component]) -> set[str]:
    return {each.name for each in stage} & set(stages.pending(node, own))


def _control_plane(
    plan: Plan, situation: Situation, node: Node, own: Components, snapshot: Mapping[str, tuple[str, str, str]]
) -> None:
    stage, moves = [*own.etcd, *own.control_plane], versions.moves(node, situation, CONTROL_PLANE)
    if moves or _pending(node, own, stage):
        step = _restarts(situation, node, stage, moves, [], snapshot)
        if any("kubelet" in each.run_by for each in stage):
            runners = [asdict(each) for each in as_running(node, situation, own).node if each.name == "kubelet"]
            step = replace(step, spec={**step.spec, "runners": runners})
        plan.add(node.host.name, "roll_servers", "roll", step)


def _node(
    plan: Plan, situation: Situation, node: Node, own: Components, snapshot: Mapping[str, tuple[str, str, str]]
) -> None:
    name, group = node.host.name, f"upgrade_{node.host.role}s"
    moves = versions.moves(node, situation, ON_EVERY_NODE)
    # Alone, a node has nowhere to send its pods. They keep running while the kubelet restarts.
    alone = len(situation.nodes) == 1 and set(situation.view.get("nodes", ())) <= {node.name} and not situation.by_token
    drained = not alone and any(move.is_minor and move.package != "runc" for move in moves)
    if drained:
        spec = {**_caller(situation, node), "action": "drain", "timeout": node.host.settings.variables.drain_timeout}
        step = Step("_upgrade", spec, would=f"cordon and drain {node.name}", requires=_servers(situation))
        plan.add(name, group, "drain", step)
    if drained or _entry(situation, node).get("cordoned_by") == FOR_UPGRADE:
        plan.add(name, group, "give_back", Step("_upgrade", {**_caller(situation, node), "action": "give_back"}))
    stage, retired = [*own.runtime, *own.node], stages.retired(node, own)
    if moves or retired or _pending(node, own, stage):
        plan.add(name, group, "upgrade", _restarts(situation, node, stage, moves, retired, snapshot))
    _resume(plan, situation, node)


def _resume(plan: Plan, situation: Situation, node: Node) -> None:
    spec = {
        **_caller(situation, node),
        "action": "resume",
        "version": node.versions["kubernetes"],
        "without_network": not node_services.has_pod_network(node, situation),
        "timeout": node.timeout,
    }
    entry = _entry(situation, node)
    drained = "drain" in plan.steps.get(node.host.name, ()) and not entry.get("cordoned")
    would = f"uncordon {node.name}" if drained or entry.get("cordoned_by") == FOR_UPGRADE else ""
    plan.add(node.host.name, f"upgrade_{node.host.role}s", "resume", Step("_upgrade", spec, would=would))


def _caller(situation: Situation, node: Node) -> dict[str, Any]:
    if situation.lead:
        return {"node": node.name, "access": situation.access(situation.lead)}
    return {"node": node.name, "data_dir": node.layout.data, "api_url": node_services.api_url(node, situation)}


def _record(plan: Plan, situation: Situation, after: Situation, node: Node) -> None:
    """The host's record is written last: while it is behind, the next run comes back to finish."""
    name, before = node.host.name, versions.recorded(node, situation)
    plugins = releases.CNI_PLUGINS if before["cni"] != node.versions["cni"] else ()
    spec = {
        "action": "tidy",
        "data_dir": node.layout.data,
        "copies": {node.program("cni", plugin): f"{runtime.cni_bin(node)}/{plugin}" for plugin in plugins},
        "versions": dict(node.versions),
        "before": before,
    }
    plan.add(name, "upgraded", "tidy", Step("_programs", spec, rehearse=True))
    listed = ", ".join(f"{package} {node.versions[package]}" for package in versions.packages(node))
    step = Step("_provision", provision.spec(node, after), would=f"record {listed}", extras=("node_tool",))
    plan.add(name, "upgraded", "record", step)


def record_cluster(plan: Plan, situation: Situation, after: Situation) -> None:
    """To be called once the plan has its `admit` step, which records the versions that are true at its start."""
    if after is not situation:
        admit = plan.cluster_steps["admit"].spec
        spec = {**admit, "cluster": {**admit["cluster"], "settings": after.cluster}, "nodes": [], "mint": False}
        would = "record the cluster's new versions"
        plan.cluster_steps["record_versions"] = Step("_admit", spec, would=would, requires=_servers(situation))
