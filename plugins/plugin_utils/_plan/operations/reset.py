"""The plan of reset.yml."""

from __future__ import annotations

from ....module_utils._model.removal_steps import ResetHost
from ..._formats.faults import Fault, name_hosts
from ..checks import volumes
from ..state import identity
from ..state.controller_steps import RemoveKubeconfigs
from ..state.model import Host, Plan, Request
from ..state.recorded import Recorded, export_of
from ..state.tasks import Task

LEAVE_FIRST = "Use the playbook remove_node, or reset the whole cluster without --limit."


def plan(request: Request) -> Plan:
    request = identity.without_other_clusters(request)
    result, cluster = Plan(), Recorded(request)
    hosts = [host for host in cluster.selected if host.record]
    result.faults += cluster.unconfirmed(hosts, "This ends all pods on these hosts, and takes Slipway off them.")
    result.faults += [fault for host in hosts for fault in _still_needed(host, request)]
    for host in hosts:
        result.warnings += volumes.stranded(host.name, [host.record.node_name], host, cluster.view)
    if result.faults:
        return result
    for host in hosts:
        add(result, host)
    servers = [host for host in request.hosts if host.is_server]
    if all(host.survey and (host.selected or not host.record) for host in servers):
        exports = [
            export_of(host, host.record.cluster["name"], host.ca) for host in hosts if host.ca and host.record.cluster
        ]
        if exports:
            result.add(None, Task.REMOVE_KUBECONFIG, RemoveKubeconfigs(exports))
    names = name_hosts([host.name for host in hosts])
    result.summary["success"] = f"Slipway is off {names}." if hosts else "No host has Slipway on it."
    return result


def add(result: Plan, host: Host) -> None:
    check_message = f"end all pods, and remove Slipway's units, programs, network and {host.record.data_dir}"
    if host.datastore:
        check_message += ", setting the keys aside and leaving the external etcd as it is"
    elif host.survey.ca or host.survey.wal:
        check_message += ", setting etcd's data, the keys and the snapshots aside"
    if host.survey.volumes:
        check_message += ", and keep the volumes"
    result.add(host, Task.RESET, ResetHost(host.name, host.record), check_message=check_message)


def _still_listed(host: Host, request: Request) -> list[Fault]:
    """A server that is gone and still on the cluster's list stops every later rolling restart."""
    staying = [
        other.name
        for other in request.hosts
        if not other.selected and host.record.node_name in other.survey.cluster.servers
    ]
    problem = f"It is still a server of a cluster with {name_hosts(staying)}, outside --limit."
    return [Fault(host.name, "", problem, LEAVE_FIRST)] if staying else []


def _still_needed(host: Host, request: Request) -> list[Fault]:
    """A server whose cluster goes on outside the limit must leave etcd first."""
    if host.datastore:
        return _still_listed(host, request)
    if not (host.survey.wal and host.record.access):
        return []
    outside = [
        other
        for other in request.hosts
        if other.is_server and not other.selected and (not other.survey or other.survey.wal)
    ]
    witnesses = [other for other in (*outside, host) if other.survey.members]
    if witnesses:
        listed = {member.peer_url for member in witnesses[0].survey.members}
        if host.record.access.peer_url not in listed or len(listed) == 1:
            return []
        known = {other.record.access.peer_url for other in request.hosts}
        unlisted = sorted(listed - known - set(witnesses[0].survey.silent))
        if unlisted and not outside:
            problem = f"Its cluster has a running server that this run cannot reset, at {', '.join(unlisted)}."
            return [Fault(host.name, "", problem, "List that server and make it reachable, or use remove_node.")]
    if not outside:
        return []
    problem = (
        f"It is still a member of a cluster with {name_hosts([other.name for other in outside])}, outside --limit."
    )
    return [Fault(host.name, "", problem, LEAVE_FIRST)]
