"""Takes a node out of service and puts it back. A cordon that Slipway did not set is never lifted."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.waiting import PermanentError, wait_for
from . import nodes
from .access import PASSING, patiently
from .api import Api, ApiError
from .nodes import CORDONED

MIRROR = "kubernetes.io/config.mirror"
UNDO_LIMIT = 30
MOST_PODS_NAMED = 10


def node_path(name: str) -> str:
    return f"/api/v1/nodes/{name}"


def pod_path(pod: Mapping[str, Any]) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def pods_on(api: Api, name: str) -> list[dict[str, Any]]:
    return api.items(f"/api/v1/pods?fieldSelector={quote(f'spec.nodeName={name}')}")


def cordoned_by(node: Mapping[str, Any]) -> str:
    return node["metadata"].get("annotations", {}).get(CORDONED, "")


def cordon(api: Api, name: str, purpose: str, outcome: Outcome) -> None:
    node = api.get(node_path(name))
    if node and not node.get("spec", {}).get("unschedulable"):
        api.patch(node_path(name), {"metadata": {"annotations": {CORDONED: purpose}}, "spec": {"unschedulable": True}})
        outcome.change(f"cordon {name}")


def uncordon(api: Api, name: str, purpose: str, outcome: Outcome) -> None:
    node = api.get(node_path(name))
    if node and cordoned_by(node) == purpose:
        api.patch(node_path(name), {"metadata": {"annotations": {CORDONED: None}}, "spec": {"unschedulable": None}})
        outcome.change(f"uncordon {name}")


def give_back(api: Api, names: Sequence[str], purpose: str) -> None:
    """Uncordons after a failure. Errors here are ignored, so that the original failure is the one reported."""
    for name in names:
        with contextlib.suppress(SlipwayError):
            patiently("the API", partial(uncordon, api, name, purpose, Outcome()), UNDO_LIMIT)


def drain(api: Api, names: Sequence[str], purpose: str, limit: float, outcome: Outcome, *, returning: bool) -> None:
    """On a node that is `returning`, pods without a controller stay: nothing would create them again."""
    listed: dict[str, set[str]] = {}
    try:
        for name in names:
            patiently("the API", partial(cordon, api, name, purpose, outcome), limit)
        wait_for(
            f"the pods to leave {', '.join(names)}",
            lambda: "; ".join(
                [held for name in names for held in _evict_all(api, name, listed, outcome, returning)][:MOST_PODS_NAMED]
            ),
            limit,
            pause=0.5,
        )
    except SlipwayError as error:
        give_back(api, names, purpose)
        raise SlipwayError(
            f"{error} Nothing was stopped. Make room for the pods, relax the budget or raise slipway_drain_timeout."
        ) from None


def _evict_all(api: Api, name: str, listed: dict[str, set[str]], outcome: Outcome, returning: bool) -> list[str]:
    """What still blocks the drain. Nothing does on a node that is not Ready, as its pods would never terminate."""
    node = api.get(node_path(name))
    if not node or not nodes.summary(node).ready:
        return []
    pods = [pod for pod in pods_on(api, name) if _must_leave(pod, returning)]
    # As with kubectl, only the pods first seen must leave. One that tolerates the cordon would keep coming back.
    first = listed.setdefault(name, {pod["metadata"]["uid"] for pod in pods})
    return [_evict(api, pod, outcome) for pod in pods if pod["metadata"]["uid"] in first]


def _must_leave(pod: Mapping[str, Any], returning: bool) -> bool:
    metadata = pod["metadata"]
    if MIRROR in metadata.get("annotations", {}) or pod.get("status", {}).get("phase") in ("Succeeded", "Failed"):
        return False
    controllers = [owner["kind"] for owner in metadata.get("ownerReferences", []) if owner.get("controller")]
    return "DaemonSet" not in controllers and bool(controllers or not returning)


def _evict(api: Api, pod: Mapping[str, Any], outcome: Outcome) -> str:
    metadata = pod["metadata"]
    label = f"pod {metadata['namespace']}/{metadata['name']}"
    if "deletionTimestamp" not in metadata:
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
            # A StatefulSet may already have given the name to a pod elsewhere.
            "deleteOptions": {"preconditions": {"uid": metadata["uid"]}},
        }
        try:
            api.create(f"{pod_path(pod)}/eviction", eviction)
        except ApiError as error:
            budgets = _budgets(api, pod) if error.status in (429, 500) else []
            if budgets:
                return f"{label} is held by the PodDisruptionBudget {' and '.join(budgets)}"
            # A namespace that is being deleted refuses evictions, and takes its pods along.
            if error.status in (*PASSING, 403, 404):
                return f"{label} was not evicted ({error})"
            raise PermanentError(f"The {label} cannot be evicted: {error}.") from None
        outcome.change(f"evict {label}")
    return f"{label} is still stopping"


def _budgets(api: Api, pod: Mapping[str, Any]) -> list[str]:
    metadata = pod["metadata"]
    try:
        budgets = api.items(f"/apis/policy/v1/namespaces/{metadata['namespace']}/poddisruptionbudgets")
    except ApiError:
        # A node that drains itself is not allowed to read PodDisruptionBudgets.
        return []
    return [
        budget["metadata"]["name"]
        for budget in budgets
        if selects(budget["spec"].get("selector"), metadata.get("labels", {}))
    ]


def selects(selector: Mapping[str, Any] | None, labels: Mapping[str, str]) -> bool:
    def holds(term: Mapping[str, Any]) -> bool:
        found = labels.get(term["key"]) in term["values"] if term.get("values") else term["key"] in labels
        return found == (term["operator"] in ("In", "Exists"))

    return (
        selector is not None
        and selector.get("matchLabels", {}).items() <= labels.items()
        and all(map(holds, selector.get("matchExpressions", [])))
    )
