"""What a node's Node object should carry."""

from __future__ import annotations

from ....module_utils._base.paths import CONTROL_PLANE_LABEL
from ..state.node import Node

_OWN_PREFIXES = ("kubelet.kubernetes.io", "node.kubernetes.io")
_OWN_LABELS = ("topology.kubernetes.io/zone", "topology.kubernetes.io/region")


def labels(node: Node) -> dict[str, str]:
    own = {CONTROL_PLANE_LABEL: "true"} if node.host.is_server else {}
    return {**own, **dict(label.partition("=")[::2] for label in node["node-label"])}


def taints(node: Node) -> list[dict[str, str]]:
    found = []
    for text in node["node-taint"]:
        pair, __, effect = text.rpartition(":")
        key, __, value = pair.partition("=")
        found.append({"key": key, "effect": effect, **({"value": value} if value else {})})
    return found


def restricted(label: str) -> bool:
    """Whether a node may not give itself this label."""
    prefix = f".{label.rpartition('/')[0]}"
    reserved = prefix.endswith((".kubernetes.io", ".k8s.io"))
    return reserved and label not in _OWN_LABELS and not prefix.endswith(tuple(f".{own}" for own in _OWN_PREFIXES))
