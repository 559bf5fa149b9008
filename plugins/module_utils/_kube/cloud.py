"""Hands Nodes to a cloud controller, which initialises only those that have its taint."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.outcome import Outcome
from .._model.node_steps import CloudNode
from .api import Api

TAINT = {"key": "node.cloudprovider.kubernetes.io/uninitialized", "value": "true", "effect": "NoSchedule"}
# On a Node that Slipway has given the taint, so that it does so only once.
HANDED_OVER = "slipway.k8s/cloud"
# On a Node that accepted pods before it was tainted. Any run that gives up waiting removes that taint.
WAS_LIVE = "slipway.k8s/cloud-was-live"
NODE_IP = "alpha.kubernetes.io/provided-node-ip"
WAITING = (
    "the cloud controller has not initialised it. See `journalctl -u slipway-cloud-controller-manager` on the servers"
)


def uninitialised(node: Mapping[str, Any]) -> bool:
    return any(taint["key"] == TAINT["key"] for taint in node.get("spec", {}).get("taints", ()))


def handed_over(node: Mapping[str, Any]) -> bool:
    return HANDED_OVER in node["metadata"].get("annotations", {})


def was_live(node: Mapping[str, Any]) -> bool:
    return WAS_LIVE in node["metadata"].get("annotations", {})


def as_registered(node: Mapping[str, Any], cloud: CloudNode) -> dict[str, Any]:
    """Adds what a kubelet sets only on a Node that it creates itself, since Slipway creates the Nodes first."""
    present = node.get("spec", {})
    annotations = {**node["metadata"].get("annotations", {}), HANDED_OVER: cloud.provider, NODE_IP: cloud.node_ip}
    identity = {"providerID": cloud.provider_id} if cloud.provider_id and not present.get("providerID") else {}
    return {
        **node,
        "metadata": {**node["metadata"], "annotations": annotations},
        "spec": {**present, **identity, "taints": [*_other_taints(node), TAINT]},
    }


def hand_over(api: Api, node: Mapping[str, Any], cloud: CloudNode, outcome: Outcome) -> dict[str, Any]:
    """Taints a Node that existed before the cloud controller, so that the controller initialises it."""
    registered = as_registered(node, cloud)
    registered["metadata"]["annotations"][WAS_LIVE] = "true"
    updated = api.put(_path(node), {"apiVersion": "v1", "kind": "Node", **registered})
    outcome.change(f"hand Node {node['metadata']['name']} to the cloud controller")
    return updated


def take_back(api: Api, node: dict[str, Any], outcome: Outcome, check_mode: bool) -> dict[str, Any]:
    """Removes the taint, so that the Node does not wait for a controller that will never initialise it."""
    outcome.change(f"take Node {node['metadata']['name']} back from the cloud controller")
    if check_mode:
        return node
    marks = {HANDED_OVER: None, WAS_LIVE: None}
    metadata = {"annotations": marks, "resourceVersion": node["metadata"]["resourceVersion"]}
    return api.patch(_path(node), {"metadata": metadata, "spec": {"taints": _other_taints(node)}})


def _other_taints(node: Mapping[str, Any]) -> list[dict[str, str]]:
    return [taint for taint in node.get("spec", {}).get("taints", ()) if taint["key"] != TAINT["key"]]


def _path(node: Mapping[str, Any]) -> str:
    return f"/api/v1/nodes/{node['metadata']['name']}"
