"""After the addons: waits for a pod network that one of them brings, and then for an answer from the cluster's DNS."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from .._addons import step
from .._addons.client import Client
from .._addons.objects import dig
from .._addons.record import Store
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.waiting import wait_for
from .._diagnosis import dns_spread
from .._kube import nodes, objects, rollouts
from .._kube.access import admin_api, patiently
from .._kube.api import Api
from .._kube.dns_diagnosis import OWNER_LABEL, PODS, pod_problem, query_problem
from .._kube.nodes import NO_NETWORK
from .._model.addon_steps import ApplyAddonsAndWaitForDns, WaitForDns
from .._model.downloads import LACKS

DEPLOYMENTS = "/apis/apps/v1/namespaces/kube-system/deployments"
# How long a pod network or Service proxy may take to work, once something that could be one is there.
PATIENCE = 90


def after_addons(spec: ApplyAddonsAndWaitForDns, check_mode: bool) -> Outcome:
    outcome = step.apply(spec, check_mode)
    if spec.dns and LACKS not in outcome.output:
        check(spec.dns, outcome, check_mode)
    return outcome


def check(spec: WaitForDns, outcome: Outcome, check_mode: bool) -> None:
    api, limit = admin_api(spec.access), spec.timeout
    patiently("the API", lambda: _remove(api, spec, outcome, check_mode), limit)
    if check_mode:
        return
    patience = min(limit, PATIENCE) if spec.needs and patiently("the API", lambda: _could_come(api), limit) else 0
    if spec.awaited:
        _await_network(api, spec.awaited, patience, outcome)
    service = spec.service
    if service is None:
        return
    path = f"{DEPLOYMENTS}/{service.deployment}"

    def problem() -> str:
        deployment, pods, cluster_nodes = api.get(path), api.items(PODS), api.items("/api/v1/nodes")
        found = rollout_problem(deployment, pods, cluster_nodes)
        if found:
            rollouts.replace_unreachable_pods(api, pods, cluster_nodes, outcome)
        return found or query_problem(service.address, service.name)

    nodes = patiently("the API", lambda: api.items("/api/v1/nodes"), limit)
    missing = obstacle(spec.needs, nodes, service.tolerations)
    try:
        hopeful = patience if spec.needs == "Service proxy" else 0
        wait_for("DNS to answer", problem, hopeful if missing else limit, pause=0.5)
    except SlipwayError:
        if not missing:
            raise
        outcome.notices.append(f"DNS is deployed, and will answer once {missing}.")
    if spec.spread and not missing and patiently("the API", lambda: _spread(api, outcome), limit):
        wait_for("DNS to answer", problem, limit, pause=0.5)


def _spread(api: Api, outcome: Outcome) -> bool:
    """The scheduler keeps the pods apart only when it places them, so one is replaced while the others answer."""
    pods = api.items(PODS)
    node = dns_spread.crowded_node(pods, api.items("/api/v1/nodes"))
    if node:
        api.delete(f"/api/v1/namespaces/kube-system/pods/{dns_spread.serving(pods)[0]['metadata']['name']}")
        outcome.change(f"move a DNS pod away from {node}")
    return bool(node)


def _could_come(api: Api) -> bool:
    """Whether a pod network or Service proxy may be starting. Either runs on every node, in the host's network."""
    return any(item["spec"]["template"]["spec"].get("hostNetwork") for item in api.items("/apis/apps/v1/daemonsets"))


def _await_network(api: Api, names: Sequence[str], patience: float, outcome: Outcome) -> None:
    """Only a notice if it does not come, as the user may be about to install it by other means."""
    unready = list(names)

    def problem() -> str:
        cluster_nodes = [node for node in api.items("/api/v1/nodes") if node["metadata"]["name"] in names]
        unready[:] = [node["metadata"]["name"] for node in cluster_nodes if not nodes.summary(node).ready]
        return ", ".join(unready)

    with contextlib.suppress(SlipwayError):
        wait_for("the pod network", problem, patience, pause=0.5)
    if unready:
        late = f"No pod network works on {', '.join(unready)} yet. If an addon brings one, see the log of its pods."
        outcome.notices.append(late if patience else NO_NETWORK)


def obstacle(needs: str, cluster_nodes: Sequence[Mapping[str, Any]], tolerations: Sequence[Mapping[str, str]]) -> str:
    """What the operator has chosen that can keep DNS from answering, however long the run waits."""
    if needs == "Service proxy" or (needs and not any(nodes.summary(node).ready for node in cluster_nodes)):
        return f"you have installed a {needs}"
    passing = {"node.kubernetes.io/not-ready", *(toleration["key"] for toleration in tolerations)}

    def repels(node: Mapping[str, Any]) -> bool:
        taints = node["spec"].get("taints", ())
        return any(taint["effect"] != "PreferNoSchedule" and taint["key"] not in passing for taint in taints)

    return "a node is free of taints" if all(map(repels, cluster_nodes)) else ""


def _remove(api: Api, spec: WaitForDns, outcome: Outcome, check_mode: bool) -> None:
    """Removes a CoreDNS from before addons had records. The user may have installed their own under the same names."""
    labelled = [
        item
        for item in spec.leftovers
        if dig(api.get(objects.path_of(item)) or {}, "metadata", "labels", OWNER_LABEL) == "slipway"
    ]
    if not labelled:
        return
    # An addon made from an exported copy of our objects has the label too, so spare what any addon has on record.
    with contextlib.closing(Client(spec.access, spec.timeout)) as client:
        held = {
            (key.kind, key.namespace, key.name) for record in Store(client).records.values() for key in record.entries
        }
    for item in labelled:
        if (item["kind"], item["metadata"].get("namespace", ""), item["metadata"]["name"]) not in held:
            objects.delete(api, item, outcome, check_mode)


def rollout_problem(
    deployment: Mapping[str, Any] | None, pods: Sequence[dict[str, Any]], cluster_nodes: Sequence[Mapping[str, Any]]
) -> str:
    """A replica whose node is away, or that has no node to go to, is not waited for."""
    if deployment is None:
        return "its Deployment does not exist"
    status, alive = (
        deployment.get("status", {}),
        {n["metadata"]["name"] for n in cluster_nodes if nodes.summary(n).ready},
    )
    counts = {status.get(key, 0) for key in ("replicas", "updatedReplicas")}
    current = status.get("observedGeneration") == deployment["metadata"].get("generation")
    starting = [
        pod
        for pod in pods
        if pod["spec"].get("nodeName") in alive and not pod["metadata"].get("deletionTimestamp")
        if pod.get("status", {}).get("phase") in ("Pending", "Running") and pod_problem(pod)
    ]
    if current and counts == {deployment["spec"]["replicas"]} and status.get("availableReplicas") and not starting:
        return ""
    return "; ".join(filter(None, map(pod_problem, pods))) or "its pods are not ready"
