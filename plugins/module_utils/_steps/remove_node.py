"""Takes nodes out of the cluster. Each step finds what an interrupted run has already done."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Sequence

from .._base import paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.waiting import PermanentError, wait_for
from .._cluster.admission import server_lists
from .._components.guard import Guard, guarded
from .._etcd.client import Etcd
from .._etcd.cluster_lock import cluster_lock
from .._kube import draining, nodes
from .._kube.access import admin_api, patiently
from .._kube.api import Api
from .._model.cluster import Member, removal_refusal
from .._model.removal_steps import DeleteNodes, DrainForRemoval, RemoveMembers, WithdrawServer

PURPOSE = "remove_node"
CONTROL_PLANE = [f"slipway-kube-{name}.service" for name in ("scheduler", "controller-manager", "apiserver")]


def _insist_on_quorum(etcd: Etcd, members: Sequence[Member], leaving: Sequence[str]) -> list[Member]:
    """Returns the healthy voters."""
    healthy = [member for member in members if not member.learner and etcd.healthy(member)]
    problem = removal_refusal(members, {member.id for member in healthy}, leaving)
    if problem:
        raise PermanentError(f"{problem} Bring the other servers back, or remove the dead ones first.")
    return healthy


def drain(spec: DrainForRemoval, check_mode: bool) -> Outcome:
    outcome = Outcome()
    if spec.members:
        etcd = Etcd.of(spec.access)
        _insist_on_quorum(etcd, etcd.members(), spec.members)
    draining.drain(admin_api(spec.access), spec.nodes, PURPOSE, spec.timeout, outcome, returning=False)
    return outcome


def expel(spec: RemoveMembers, check_mode: bool) -> Outcome:
    access, limit, outcome = spec.access, spec.timeout, Outcome()
    api, etcd = admin_api(access), Etcd.of(access)
    with guarded(turn=cluster_lock(etcd, access.node_name, limit)) as guard:
        try:
            healthy = _insist_on_quorum(etcd, etcd.members(), spec.members)
        except PermanentError:
            draining.give_back(api, spec.drained, PURPOSE)
            raise
        patiently("the API", lambda: _unlist(api, spec.nodes, outcome), limit)
        for unit in CONTROL_PLANE if spec.own else ():
            guard.stop(unit)
        _hand_over(etcd, healthy, spec.members)
        for identifier in spec.members:
            _remove_member(etcd, identifier, limit, guard, outcome)
    return outcome


def withdraw(spec: WithdrawServer, check_mode: bool) -> Outcome:
    """As `expel` with `own`, for a server that is no member because the cluster's etcd is external."""
    access, outcome = spec.access, Outcome()
    with guarded(turn=cluster_lock(Etcd.of(access), access.node_name, spec.timeout)) as guard:
        patiently("the API", lambda: _unlist(admin_api(access), spec.nodes, outcome), spec.timeout)
        for unit in CONTROL_PLANE:
            guard.stop(unit)
    return outcome


def _hand_over(etcd: Etcd, healthy: Sequence[Member], leaving: Sequence[str]) -> None:
    """Moves etcd's leadership away, which avoids an election. On a member that is not the leader, this just fails."""
    heirs = [member for member in healthy if member.client_url in etcd.endpoints]
    for member in healthy:
        if heirs and member.id in leaving:
            with contextlib.suppress(SlipwayError):
                etcd.at(member.client_url).call("move-leader", heirs[0].id)


def _remove_member(etcd: Etcd, identifier: str, limit: float, guard: Guard, outcome: Outcome) -> None:
    def remove() -> str:
        members = etcd.members()
        member = next((member for member in members if member.id == identifier), None)
        if member:
            _insist_on_quorum(etcd, members, [identifier])
            guard.confirm()
            # etcd answers "unhealthy cluster" until its members have been connected for some seconds.
            etcd.call("member", "remove", identifier)
            outcome.change(f"remove the etcd member {member.label}")
        return ""

    wait_for("etcd to remove a member", remove, limit, pause=1)


def _unlist(api: Api, names: Sequence[str], outcome: Outcome) -> None:
    record = api.get(paths.CLUSTER_RECORD) or {}
    servers = json.loads(record.get("data", {}).get("members", "{}"))
    staying = {name: address for name, address in servers.items() if name not in names}
    if staying != servers:
        version = {"resourceVersion": record["metadata"]["resourceVersion"]}
        api.patch(paths.CLUSTER_RECORD, {"metadata": version, "data": server_lists(staying)})
        outcome.change(f"take {', '.join(sorted(servers.keys() - staying.keys()))} off the list of servers")


def forget(spec: DeleteNodes, check_mode: bool) -> Outcome:
    """A server's entry in the endpoints of default/kubernetes is left to expire with its lease."""
    api, outcome = admin_api(spec.access), Outcome()
    patiently("the API", lambda: _forget(api, spec, outcome), spec.timeout)
    return outcome


def _forget(api: Api, spec: DeleteNodes, outcome: Outcome) -> None:
    _unlist(api, spec.nodes, outcome)
    for name in spec.nodes:
        if api.delete(draining.node_path(name)):
            outcome.change(f"delete Node {name}")
        for pod in draining.pods_on(api, name):
            api.delete(
                draining.pod_path(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
            )
    pinned = [name for name, pin in nodes.pins(api).items() if name in spec.nodes or pin.get("host") in spec.hosts]
    if pinned:
        nodes.set_pins(api, dict.fromkeys(pinned))
        outcome.change(f"forget the addresses of {', '.join(pinned)}")
