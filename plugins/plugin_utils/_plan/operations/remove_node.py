"""The plan of remove_node.yml."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....module_utils._model.cluster import Member, removal_refusal
from ....module_utils._model.removal_steps import (
    DeleteNodes,
    DrainForRemoval,
    RemoveMembers,
    StopComponents,
    WithdrawServer,
)
from ..._formats.faults import Fault, name_hosts
from ..checks import disabled, volumes
from ..state.model import Host, Plan, Request
from ..state.recorded import Recorded
from ..state.tasks import Task
from . import reset

VARIABLE = "slipway_remove"


@dataclass(frozen=True)
class Target:
    # As the operator wrote it.
    name: str
    # Set if the machine could be read and has Slipway's state.
    host: Host | None
    nodes: tuple[str, ...]
    members: tuple[Member, ...]

    @property
    def serving(self) -> bool:
        """Whether it is a working server, which can remove itself from the cluster."""
        return bool(self.members and self.host and self.host.record.access and self.host.state("etcd").healthy)


def plan(request: Request) -> Plan:
    result, selected = Plan(), [host for host in request.hosts if host.selected]
    names = list(dict.fromkeys(name for host in selected for name in host.settings.variables.remove))
    leaving = {host.name for host in request.hosts if host.name in names or host.record.node_name in names}
    cluster = Recorded(request, leaving)
    result.faults += cluster.variable_faults(VARIABLE, "slipway_drain_timeout", "slipway_wait_timeout")
    if not names and not result.faults:
        result.faults.append(Fault("", VARIABLE, "No host is named.", f"Add: -e {VARIABLE}=HOST"))
    result.faults += Recorded(request).unconfirmed(selected, "This takes hosts out of the cluster and resets them.")
    if cluster.servers and cluster.lead is None:
        problem = "No server that can be read would be left, and the last server cannot be removed."
        result.faults.append(Fault("", VARIABLE, problem, "To end the cluster, use the playbook reset."))
        return result
    lead = cluster.working_lead(result.faults)
    if lead is None:
        return result
    # Dead servers go first: removing each makes the remaining quorum safer.
    targets = sorted(_targets(cluster, names, result.faults), key=lambda target: target.serving)
    result.summary["success"] = f"The cluster no longer has {name_hosts(names)}. Take that out of the inventory too."
    for target in targets:
        result.warnings += volumes.stranded(target.name, target.nodes, target.host, cluster.view)
    healthy = {host.record.access.peer_url for host in cluster.servers if host.state("etcd").healthy}
    members = cluster.members
    if problem := removal_refusal(
        members, {each.id for each in members if each.peer_url in healthy}, _member_ids(targets)
    ):
        result.faults.append(Fault("", VARIABLE, problem, "Bring those servers back, or remove them too."))
    if not result.faults:
        cluster.appoint(result)
        _add(result, cluster, lead, targets)
        result.warnings += _warnings(cluster, targets)
    return result


def _targets(cluster: Recorded, names: Sequence[str], faults: list[Fault]) -> list[Target]:
    targets: list[Target] = []
    for name in names:
        target = _find(cluster, name)
        fault = _fault(cluster, target)
        if fault:
            faults.append(Fault(name, VARIABLE, *fault))
        elif not (target.host and any(other.host is target.host for other in targets)):
            targets.append(target)
    return targets


def _find(cluster: Recorded, name: str) -> Target:
    """An inventory name stands for every Node that was admitted under it."""
    recorded = [host for host in cluster.request.hosts if host.record]
    host = next((host for host in recorded if host.name == name), None)
    if name not in cluster.request.inventory:
        host = next((host for host in recorded if host.record.node_name == name), None)
    nodes = [node for node, entry in cluster.nodes.items() if entry.host == name]
    if host:
        nodes.append(host.record.node_name)
    elif not nodes and name in _known(cluster):
        nodes.append(name)
    peer_url = host.record.access.peer_url if host else None
    members = [each for each in cluster.members if (each.name in nodes if each.name else each.peer_url == peer_url)]
    return Target(name, host, tuple(dict.fromkeys(nodes)), tuple(members))


def _known(cluster: Recorded) -> set[str]:
    return {*cluster.nodes, *cluster.view.servers, *(member.name for member in cluster.members if member.name)}


def _fault(cluster: Recorded, target: Target) -> tuple[str, str] | None:
    name, host = target.name, target.host
    if not target.nodes and name not in cluster.request.inventory:
        known = name_hosts(sorted(_known(cluster)))
        return "It is neither in the inventory nor in the cluster.", f"The nodes are {known}."
    if host and not host.selected:
        return "It is outside --limit, so it cannot be stopped.", "Run without --limit."
    for other in cluster.request.hosts:
        node = other.record.node_name
        if other is not host and other.ca and node in (name, *target.nodes):
            return f"The node {node} runs on the host {other.name}.", "Use a name that can mean only one machine."
    return None


def _member_ids(targets: Sequence[Target]) -> list[str]:
    return list(dict.fromkeys(member.id for target in targets for member in target.members))


def _node_names(targets: Sequence[Target]) -> list[str]:
    return list(dict.fromkeys(node for target in targets for node in target.nodes))


def _add(result: Plan, cluster: Recorded, lead: Host, targets: Sequence[Target]) -> None:
    access, limit, nodes = lead.record.access, cluster.variables.wait_timeout, _node_names(targets)
    present = [node for node in nodes if node in cluster.nodes]
    if present:
        drain = DrainForRemoval(access, cluster.variables.drain_timeout, present, _member_ids(targets))
        result.add(None, Task.REMOVE_DRAIN, drain, check_message=f"cordon and drain {', '.join(present)}")

    def expel(task: Task, those: Sequence[Target], own: Host | None) -> None:
        # A server that leaves uses its own certificates, and the lead's etcd and API server.
        via = (
            replace(own.record.access, etcd_endpoints=access.etcd_endpoints, api_url=access.api_url) if own else access
        )
        spec = RemoveMembers(via, limit, _node_names(those), _member_ids(those), bool(own), present)
        labels = ", ".join(member.label for target in those for member in target.members)
        result.add(own, task, spec, check_message=f"take {labels} off the list of servers and out of etcd")

    if silent := [target for target in targets if target.members and not target.serving]:
        expel(Task.REMOVE_DEAD_MEMBERS, silent, None)
    for target in targets:
        if host := target.host:
            if target.serving:
                expel(Task.LEAVE, [target], host)
            elif host.datastore and host.serving:
                withdraw = WithdrawServer(replace(host.record.access, api_url=access.api_url), limit, target.nodes)
                result.add(host, Task.LEAVE, withdraw, check_message=f"take {target.name} off the list of servers")
            result.add(host, Task.STOP, StopComponents(), check_message="stop all components")
            reset.add(result, host)
    delete = DeleteNodes(access, limit, nodes, [target.name for target in targets])
    check_message = f"delete the Node {', '.join(present)}" if present else ""
    result.add(None, Task.DELETE_NODES, delete, check_message=check_message)


def _warnings(cluster: Recorded, targets: Sequence[Target]) -> list[str]:
    found = []
    blank = {host.name for host in cluster.request.hosts if host.survey and not host.record}
    for target in targets:
        listed = target.host.name if target.host else target.name
        if not target.nodes:
            found.append(f"{target.name} is not in the cluster.")
        elif not target.host and target.name not in blank:
            found.append(f"{target.name} cannot be reached, so it is not reset. Reset or wipe it before it runs again.")
        if listed in cluster.request.inventory:
            found.append(f"Take {listed} out of the inventory, or the next run of site.yml joins it again.")
    staying = [host for host in cluster.servers if host.name not in cluster.leaving]
    for component in () if cluster.unknown_servers else (disabled.MANAGER, disabled.SCHEDULER):
        if not any(component in host.survey.components for host in staying):
            found.append(f"No server that stays runs {component}. Turn it on for one, and run site.yml.")
    leaving = _member_ids(targets)
    if leaving or set(_node_names(targets)) & set(cluster.view.servers):
        found.append("An exported kubeconfig may name a server that leaves. The next run of site.yml corrects it.")
        if sum(not member.learner and member.id not in leaving for member in cluster.members) == 2:
            found.append("Two servers remain, and the cluster stops if either does. Add a third.")
    return found
