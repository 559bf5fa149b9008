"""Lets a Node that was deleted keep its pod range. With another range, the pods that still run there are cut off."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ipaddress import ip_address, ip_network
from typing import Any

from .._model.node_steps import WantedNode
from .api import Api


def to_keep(api: Api, wanted: Sequence[WantedNode], existing: Mapping[str, Mapping[str, Any]]) -> dict[str, list[str]]:
    """The ranges to create missing Nodes with, by name."""
    held = [node.get("spec", {}).get("podCIDRs") for node in existing.values()]
    if not all(held):
        # The controller manager is about to give that Node a range, which may be any free one.
        return {}
    taken, kept = [ip_network(text) for ranges in held for text in ranges], {}
    for node in wanted:
        if node.name in existing or not node.pod_ranges:
            continue
        ranges = [ip_network(text) for text in node.pod_ranges]
        if not any(own.overlaps(other) for own in ranges for other in taken) and _in_use(api, node):
            kept[node.name] = list(node.pod_ranges)
            taken += ranges
    return kept


def _in_use(api: Api, node: WantedNode) -> bool:
    """Whether a pod of this cluster has an address in each range. After a restore, they may be another cluster's."""
    pods = api.items(f"/api/v1/pods?fieldSelector=spec.nodeName%3D{node.name}")
    addresses = [ip_address(entry["ip"]) for pod in pods for entry in pod.get("status", {}).get("podIPs", [])]
    return all(any(address in ip_network(text) for address in addresses) for text in node.pod_ranges)
