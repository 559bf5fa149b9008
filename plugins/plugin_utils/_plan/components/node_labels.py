"""What a node's Node object should carry."""

from __future__ import annotations

from ....module_utils._base.paths import CONTROL_PLANE_LABEL
from ....module_utils._model.packaged import ENABLE_LB, LB_POOL, SERVICELB
from ..state.node import Node
from ..state.situation import Situation

_OWN_PREFIXES = ("kubelet.kubernetes.io", "node.kubernetes.io")
_OWN_LABELS = ("topology.kubernetes.io/zone", "topology.kubernetes.io/region")


def labels(node: Node) -> dict[str, str]:
    own = {CONTROL_PLANE_LABEL: "true"} if node.host.is_server else {}
    return {**own, **dict(label.partition("=")[::2] for label in node["node-label"])}


def for_servers_only(node: Node, situation: Situation) -> list[str]:
    """Those of servicelb, on an agent that would have to set them itself."""
    guarded = situation.by_token and situation.packaged.is_on(SERVICELB)
    return [key for key in labels(node) if guarded and key in (ENABLE_LB, LB_POOL)]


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
