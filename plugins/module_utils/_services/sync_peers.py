"""Which pod range is routed to which node. A node writes its own Node object, so every claim is checked."""

from __future__ import annotations

import bisect
import ipaddress
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Network, IPv6Network
from typing import Any, NamedTuple, Union

from .._model.host_settings import WIREGUARD_KEY

Network = Union[IPv4Network, IPv6Network]


class Node(NamedTuple):
    """What routing depends on. A heartbeat changes none of it."""

    created: str
    name: str
    pod_cidr: str
    internal: tuple[str, ...]
    external: tuple[str, ...]
    pod_cidr6: str = ""
    wireguard_key: str = ""


class Peer(NamedTuple):
    name: str
    pod_range: Network
    address: str


def summarise(node: Mapping[str, Any]) -> Node:
    spec = node.get("spec") or {}
    ranges = spec.get("podCIDRs") or [spec.get("podCIDR") or ""]
    addresses = (node.get("status") or {}).get("addresses") or []
    return Node(
        created=node["metadata"].get("creationTimestamp") or "",
        name=node["metadata"]["name"],
        pod_cidr=next((cidr for cidr in ranges if ":" not in cidr), ranges[0]),
        internal=tuple(entry["address"] for entry in addresses if entry["type"] == "InternalIP"),
        external=tuple(entry["address"] for entry in addresses if entry["type"] == "ExternalIP"),
        pod_cidr6=next((cidr for cidr in ranges if ":" in cidr), ""),
        wireguard_key=(node["metadata"].get("annotations") or {}).get(WIREGUARD_KEY, ""),
    )


def in_ipv6(nodes: Iterable[Node]) -> list[Node]:
    """The same nodes, for choosing among their IPv6 ranges."""
    return [node._replace(pod_cidr=node.pod_cidr6) for node in nodes]


def range_within(cidr: str, cluster: Network) -> Network | None:
    try:
        pod_range = type(cluster)(cidr, strict=False)
    except ValueError:
        return None
    inside = pod_range.network_address in cluster and pod_range.prefixlen >= cluster.prefixlen
    return pod_range if inside and "%" not in cidr else None


def _usable_address(candidates: Iterable[str], node_ip: str, cluster: Network) -> str | None:
    own = ipaddress.ip_address(node_ip)
    for text in candidates:
        try:
            address = ipaddress.ip_address(text)
        except ValueError:
            continue
        # An IPv6 zone is free text, and the address goes into a batch of `ip` commands.
        special = "%" in text or address.is_loopback or address.is_multicast or address.is_unspecified
        if address.version == own.version and address != own and address not in cluster and not special:
            return str(address)
    return None


def choose(
    nodes: Iterable[Node], node_name: str, node_ip: str, own_range: Network, cluster: Network, external: bool
) -> tuple[list[Peer], list[str]]:
    """The peers to route, and why any other node that has a range is left out. Of two claims the older wins."""
    peers, problems = [], []
    taken = [(own_range, node_name)]
    for node in sorted(nodes):
        if node.name == node_name or not node.pod_cidr:
            continue
        ignored = f"Node {node.name} is not routed"
        pod_range = range_within(node.pod_cidr, cluster)
        if pod_range is None:
            problems.append(f"{ignored}: its range {node.pod_cidr} is outside cluster-cidr {cluster}.")
            continue
        # The taken ranges are sorted and disjoint, so only the two beside this one can overlap it.
        place = bisect.bisect(taken, (pod_range, node.name))
        rivals = [name for other, name in taken[max(place - 1, 0) : place + 1] if other.overlaps(pod_range)]
        if rivals:
            problems.append(f"{ignored}: its range {pod_range} overlaps that of {rivals[0]}.")
            continue
        taken.insert(place, (pod_range, node.name))
        candidates = (node.external if external else ()) + node.internal
        address = _usable_address(candidates, node_ip, cluster)
        if address:
            peers.append(Peer(node.name, pod_range, address))
        elif candidates:
            problems.append(f"{ignored}: none of its addresses {list(candidates)} can be used from {node_ip}.")
    return peers, problems
