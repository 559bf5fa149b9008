"""Deploys the cluster's DNS and waits until it answers."""

from __future__ import annotations

import os
import socket
import struct
from typing import Any

from . import _nodes, _objects
from ._access import admin_api, patiently
from ._api import Api
from ._outcome import Outcome
from ._waiting import wait_for

PODS = "/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-dns"
OWNER_LABEL = "app.kubernetes.io/managed-by"


def deploy(spec: dict[str, Any], check_mode: bool) -> Outcome:
    api, outcome = admin_api(spec["access"]), Outcome()
    if not spec["wanted"]:
        patiently("the API", lambda: _remove(api, spec["objects"], outcome, check_mode), spec["timeout"])
        return outcome
    nodes = patiently("the API", lambda: api.items("/api/v1/nodes"), spec["timeout"])
    deployment = next(item for item in spec["objects"] if item["kind"] == "Deployment")
    deployment["spec"]["replicas"] = 1 if len(nodes) < 2 else 2
    patiently(
        "the API", lambda: [_objects.apply(api, item, outcome, check_mode) for item in spec["objects"]], spec["timeout"]
    )
    if check_mode:
        return outcome
    # A quiet run does not wait for a replica whose node is away.
    needed = deployment["spec"]["replicas"] if outcome.changes else 0

    def problem() -> str:
        return _rollout_problem(api, _objects.path_of(deployment), needed) or query_problem(
            spec["address"], spec["name"]
        )

    obstacle = _obstacle(spec["needs"], nodes, deployment["spec"]["template"]["spec"]["tolerations"])
    if obstacle and problem():
        outcome.notices.append(f"CoreDNS is deployed, and will answer once {obstacle}.")
    else:
        wait_for("DNS to answer", problem, spec["timeout"], pause=0.5)
    return outcome


def _obstacle(needs: str, nodes: list[dict[str, Any]], tolerations: list[dict[str, str]]) -> str:
    """What the operator has chosen that can keep DNS from answering, however long the run waits."""
    if needs == "Service proxy" or (needs and not any(_nodes.summary(node)["ready"] for node in nodes)):
        return f"you have installed a {needs}"
    passing = {"node.kubernetes.io/not-ready", *(toleration["key"] for toleration in tolerations)}

    def repels(node: dict[str, Any]) -> bool:
        taints = node["spec"].get("taints", ())
        return any(taint["effect"] != "PreferNoSchedule" and taint["key"] not in passing for taint in taints)

    return "a node is free of taints" if all(map(repels, nodes)) else ""


def _remove(api: Api, items: list[dict[str, Any]], outcome: Outcome, check_mode: bool) -> None:
    """Whoever disables CoreDNS often installs their own under the same names."""
    for item in items:
        found = api.get(_objects.path_of(item))
        if found and found["metadata"].get("labels", {}).get(OWNER_LABEL) == "slipway":
            _objects.delete(api, item, outcome, check_mode)


def _rollout_problem(api: Api, path: str, needed: int) -> str:
    found = api.get(path) or {"metadata": {}}
    status = found.get("status", {})
    current = status.get("observedGeneration") == found["metadata"].get("generation")
    counts = {status.get(key, 0) for key in ("replicas", "updatedReplicas", "availableReplicas")}
    if (current and counts == {needed}) or (not needed and status.get("availableReplicas")):
        return ""
    return "; ".join(filter(None, map(pod_problem, api.items(PODS)))) or "CoreDNS is not ready"


def pod_problem(pod: dict[str, Any]) -> str:
    status = pod.get("status", {})
    waiting = [item["state"]["waiting"] for item in status.get("containerStatuses", []) if "waiting" in item["state"]]
    failing = [item for item in status.get("conditions", []) if item["status"] == "False"]
    cause = next(iter(waiting + failing), None)
    return f"{pod['metadata']['name']}: {cause.get('reason', '')} {cause.get('message', '')}".strip() if cause else ""


def query_problem(server: str, name: str) -> str:
    identifier = os.urandom(2)
    question = b"".join(bytes([len(part)]) + part.encode() for part in name.split(".")) + b"\0"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
        client.settimeout(1)
        try:
            client.sendto(
                identifier + struct.pack("!5H", 0x100, 1, 0, 0, 0) + question + struct.pack("!2H", 1, 1), (server, 53)
            )
            answer = client.recv(512)
        except OSError as error:
            return f"no answer from {server} ({error}). Check that the nodes pass the pod network's traffic"
    return "" if answer[:2] == identifier and any(answer[6:8]) else f"{server} does not know {name}"
