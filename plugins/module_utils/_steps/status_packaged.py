"""What status finds out about the packaged components."""

from __future__ import annotations

import contextlib
import os

from .._addons import packaged_state
from .._addons.client import Client
from .._addons.objects import dig
from .._addons.packaged_state import State
from .._base.outcome import Outcome
from .._controllers import lease
from .._diagnosis import dns_spread
from .._kube.dns_diagnosis import PODS, pod_problem
from .._model.packaged import NAMES, NETWORK_POLICY, SERVICELB
from .._model.status_steps import FindDirectories, ReadPackaged
from .._policy import staleness

PATIENCE = 5
RULES_SECONDS = 3
MOST_EXPLAINED = 20


def components(spec: ReadPackaged, check_mode: bool) -> Outcome:
    with contextlib.closing(Client(spec.access, PATIENCE)) as client:
        found = {name: packaged_state.of(client, spec.packaged, name) for name in NAMES}
        warnings = [
            packaged_state.warning(name, standing)
            for name, standing in found.items()
            if standing.state not in (State.OFF, State.RUNNING)
        ]
        warnings += _pending(client) if found[SERVICELB].state == State.RUNNING else []
        warnings += _policies(client, spec) + _dns(client)
    rows = [{"name": name, "state": each.state.value, "detail": each.detail} for name, each in found.items()]
    return Outcome(output={"components": rows, "warnings": warnings})


def _dns(client: Client) -> list[str]:
    pods = client.items(PODS)
    if pods and not dns_spread.serving(pods):
        return [f"No DNS pod is ready: {pod_problem(pods[0])}. See its Events in kube-system."]
    if node := dns_spread.crowded_node(pods, client.items("/api/v1/nodes")):
        return [
            f"{node}: All DNS pods are on this node, so DNS ends if it does. Delete one of the pods with the label "
            "k8s-app=kube-dns in kube-system, and it starts on another."
        ]
    return []


def _policies(client: Client, spec: ReadPackaged) -> list[str]:
    if not (spec.own_network and staleness.has_policies(client.api)):
        return []
    if not spec.packaged.is_on(NETWORK_POLICY):
        return [
            f"The cluster has NetworkPolicy objects, and they are not enforced, as "
            f"{spec.packaged.why_off(NETWORK_POLICY)}. docs/guides/network-policy.md says how to enforce them."
        ]
    nodes = [node["metadata"]["name"] for node in client.items("/api/v1/nodes")]
    stale = staleness.stale_nodes(client.api, nodes, RULES_SECONDS)
    found = [f"The NetworkPolicy rules of {node} are stale. {reason}" for node, reason in stale.items()]
    if not lease.is_renewed(client.api):
        found.append("No server keeps NetworkPolicy's rules up to date. See `systemctl status slipway-upkeep` on each.")
    return found


def _pending(client: Client) -> list[str]:
    waiting = [
        service
        for service in client.items("/api/v1/services?fieldSelector=spec.type%3DLoadBalancer")
        if not (service["spec"].get("loadBalancerClass") or dig(service, "status", "loadBalancer", "ingress"))
    ]
    found = [
        "The LoadBalancer Service {namespace}/{name} has no address. ".format(**service["metadata"])
        + packaged_state.why_pending(client, service)
        for service in waiting[:MOST_EXPLAINED]
    ]
    more = len(waiting) - len(found)
    return found + [f"{more} more LoadBalancer Services have no address."] * bool(more)


def directories(spec: FindDirectories, check_mode: bool) -> Outcome:
    return Outcome(output={path: os.path.isdir(path) for path in spec.paths})
