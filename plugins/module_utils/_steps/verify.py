"""Proves on every node that pods start, reach other nodes' pods and a Service, and get answers from DNS."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from .._base import urls
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.waiting import wait_for
from .._diagnosis import links
from .._kube import nodes
from .._kube.access import admin_api, patiently
from .._kube.api import Api
from .._model.serialization import load
from .._model.status_steps import Link, VerifyCluster
from . import verify_packaged
from .verify_pods import PORT, await_all, create, pod

NAMESPACES = "/api/v1/namespaces"
CLEANUP_LIMIT = 60
# The page takes many packets of the full size.
SERVE = f'{{ echo "$WORD"; head -c 60000 /dev/zero; }} > /www/index.html && exec httpd -f -p {PORT} -h /www'
# A new Service takes a moment to reach DNS and every node. The pod ends with the names of the calls that failed.
FETCH = """\
try() {{
  for attempt in 1 2 3 4 5; do
    timeout 3 wget -q -O /www/$1 http://$2/ 2>/dev/null && grep -q "$WORD" /www/$1 && return; sleep 1
  done
  echo $1 >> /dev/termination-log
}}
command -v wget > /dev/null && command -v timeout > /dev/null || exit
try next {next} & try previous {previous} & try service {service} & try name web & wait
"""
SERVICE = {
    "apiVersion": "v1",
    "kind": "Service",
    "metadata": {"name": "web"},
    "spec": {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": PORT}]},
}
NO_POD = (
    "its pods and those of other nodes do not reach each other. The likely cause is a firewall rule that drops "
    "forwarded packets, or an MTU that is too large. See `iptables -S FORWARD` there."
)
NO_SERVICE = "its pods reach other pods, and no Service. See `systemctl status slipway-kube-proxy` there."
NO_DNS = "its pods reach a Service by its address, and DNS does not answer them. See the DNS pods in kube-system."


def verify(spec: VerifyCluster, check_mode: bool) -> Outcome:
    api, limit, word = admin_api(spec.access), spec.timeout, secrets.token_hex(4)
    listed = patiently("the API", lambda: api.items("/api/v1/nodes"), limit)
    measured = [load(Link, each) for found in spec.links.values() for each in found]
    _insist_on_none([*_not_ready(listed), *(links.problems(measured, spec.network) if measured else ())])
    ring, name, outcome = in_order(listed), f"slipway-verify-{word}", Outcome()
    base = f"{NAMESPACES}/{name}"
    metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    try:
        create(api, NAMESPACES, {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, limit)
        wait_for(
            "the controller manager",
            lambda: "" if api.get(f"{base}/serviceaccounts/default") else "it has made no ServiceAccount",
            limit,
        )
        _insist_on_none(diagnose(ring, _failed_calls(api, spec, base, word, ring)))
        verify_packaged.verify(spec, verify_packaged.Trial(base, word, ring[0]), outcome)
    finally:
        try:
            patiently("the API", lambda: api.delete(base), CLEANUP_LIMIT)
            wait_for(f"the namespace {name} to go", lambda: "it is still there" if api.get(base) else "", CLEANUP_LIMIT)
        except SlipwayError as error:
            outcome.notices.append(f"{error} See `kubectl describe namespace {name}`.")
    return outcome


def _insist_on_none(problems: Sequence[str]) -> None:
    if problems:
        raise SlipwayError("\n".join(["The cluster does not work everywhere.", *(f"- {each}" for each in problems)]))


def _not_ready(listed: Sequence[Mapping[str, Any]]) -> list[str]:
    summaries = {node["metadata"]["name"]: nodes.summary(node) for node in listed}
    found = [] if listed else ["The cluster has no node."]
    for name, node in summaries.items():
        if not node.ready or any(each.endswith("Pressure") for each in node.conditions):
            why = f"it has {', '.join(node.conditions)}" if node.ready else f"it is not Ready: {node.why.rstrip('.')}"
            found.append(f"{name}: {why}. The playbook status says more.")
    return found


def in_order(listed: Sequence[Mapping[str, Any]]) -> list[str]:
    """The first serves the Service, so one without taints comes first."""
    return [
        name for __, name in sorted((bool(node["spec"].get("taints")), node["metadata"]["name"]) for node in listed)
    ]


def _failed_calls(api: Api, spec: VerifyCluster, base: str, word: str, ring: list[str]) -> dict[str, list[str]]:
    """Each node calls the one before it and the one after it, so the work grows only with the number of nodes."""
    create(api, f"{base}/services", SERVICE, spec.timeout)
    servers = {f"web-{place}" if place else "web": node for place, node in enumerate(ring)}
    for name, node in servers.items():
        create(api, f"{base}/pods", pod(name, node, spec.image, SERVE, word), spec.timeout)
    running = await_all(api, base, servers, "serve HTTP", spec.timeout)
    pages = [urls.join(running[name]["status"]["podIP"], PORT) for name in servers]
    service = urls.join((api.get(f"{base}/services/web") or {})["spec"]["clusterIP"], 80)
    clients = {f"client-{place}": node for place, node in enumerate(ring)}
    for place, (name, node) in enumerate(clients.items()):
        script = FETCH.format(next=pages[(place + 1) % len(ring)], previous=pages[place - 1], service=service)
        create(api, f"{base}/pods", pod(name, node, spec.image, script, word), spec.timeout)
    ended = await_all(api, base, clients, "make its calls", spec.timeout)
    return {
        node: ended[name]["status"]["containerStatuses"][0]["state"]["terminated"].get("message", "").split()
        for name, node in clients.items()
    }


def diagnose(ring: Sequence[str], failed: Mapping[str, Sequence[str]]) -> list[str]:
    """A Service needs pods to reach each other, and DNS needs a Service, so only the first that fails is named."""
    pairs = [
        (node, ring[(place + step) % len(ring)])
        for place, node in enumerate(ring)
        for call, step in (("next", 1), ("previous", -1))
        if call in failed[node]
    ]
    if pairs:
        return [f"{' or '.join(names)}: {NO_POD}" for names in links.blame(pairs)]
    for call, cause in (("service", NO_SERVICE), ("name", NO_DNS)):
        if names := [node for node in ring if call in failed[node]]:
            return [f"{', '.join(names)}: {cause}"]
    return []
