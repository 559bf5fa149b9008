"""What of a NetworkPolicy, a pod and a node decides the rules."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._model.network_policy import EGRESS, INGRESS
from .labels import Selector, selector

# The kubelet knows a static pod by this, and not by the UID of its mirror in the API.
_MIRRORED = "kubernetes.io/config.mirror"


class Span(NamedTuple):
    """Addresses from the first to the last, as numbers."""

    version: int
    first: int
    last: int

    def holds(self, address: str) -> bool:
        parsed = ipaddress.ip_address(address)
        return parsed.version == self.version and self.first <= int(parsed) <= self.last

    @property
    def text(self) -> str:
        kind = ipaddress.IPv4Address if self.version == 4 else ipaddress.IPv6Address
        return "-".join(str(kind(number)) for number in sorted({self.first, self.last}))


class PodPeer(NamedTuple):
    # None stands for the policy's own namespace.
    namespaces: Selector | None
    pods: Selector


class BlockPeer(NamedTuple):
    spans: tuple[Span, ...]


class Port(NamedTuple):
    protocol: str
    # A number, a name, or None for every port.
    port: int | str | None
    end: int | None


class Rule(NamedTuple):
    """No peers means every peer, and no ports every port of every protocol."""

    peers: tuple[PodPeer | BlockPeer, ...]
    ports: tuple[Port, ...]


class Policy(NamedTuple):
    namespace: str
    name: str
    pods: Selector
    # By direction. One that the policy does not isolate is left out.
    rules: Mapping[str, tuple[Rule, ...]]


class Pod(NamedTuple):
    namespace: str
    name: str
    uid: str
    node: str
    labels: Mapping[str, str]
    # Name, protocol and number.
    named_ports: tuple[tuple[str, str, int], ...]
    addresses: tuple[str, ...]


class Node(NamedTuple):
    created: str
    name: str
    uid: str
    ranges: tuple[Span, ...]


def span(cidr: str) -> Span:
    # The API takes an IPv4 address with leading zeros, and reads it as decimal.
    network = ipaddress.ip_network(cidr if ":" in cidr else re.sub(r"\b0+(?=\d)", "", cidr), strict=False)
    return Span(network.version, int(network.network_address), int(network.broadcast_address))


def _block(written: Mapping[str, Any]) -> BlockPeer:
    try:
        whole, holes = span(written["cidr"]), sorted(map(span, written.get("except") or ()))
    except ValueError:
        # It then allows nothing, and the other policies of the cluster still hold.
        return BlockPeer(())
    spans, start = [], whole.first
    for hole in holes:
        if hole.version == whole.version:
            spans.append(Span(whole.version, start, min(hole.first - 1, whole.last)))
            start = max(start, hole.last + 1)
    spans.append(whole._replace(first=start))
    return BlockPeer(tuple(each for each in spans if each.first <= each.last))


def _peer(written: Mapping[str, Any]) -> PodPeer | BlockPeer:
    if written.get("ipBlock"):
        return _block(written["ipBlock"])
    namespaces = written.get("namespaceSelector")
    return PodPeer(None if namespaces is None else selector(namespaces), selector(written.get("podSelector") or {}))


def _rules(written: Sequence[Mapping[str, Any]] | None, peers: str) -> tuple[Rule, ...]:
    return tuple(
        Rule(
            tuple(map(_peer, rule.get(peers) or ())),
            tuple(
                Port(port.get("protocol", "TCP"), port.get("port"), port.get("endPort"))
                for port in rule.get("ports") or ()
            ),
        )
        for rule in written or ()
    )


def policy(item: Mapping[str, Any]) -> Policy:
    """Of an object as the API gives it, which always has policyTypes."""
    wanted = item["spec"]
    rules = {INGRESS: _rules(wanted.get(INGRESS), "from"), EGRESS: _rules(wanted.get(EGRESS), "to")}
    return Policy(
        namespace=item["metadata"]["namespace"],
        name=item["metadata"]["name"],
        pods=selector(wanted.get("podSelector") or {}),
        rules={direction: each for direction, each in rules.items() if direction.title() in wanted["policyTypes"]},
    )


def pod(item: Mapping[str, Any]) -> Pod | None:
    """None for one without an address of its own: it is on the host's network, has no node yet, or has ended."""
    metadata, wanted, status = item["metadata"], item["spec"], item.get("status") or {}
    if wanted.get("hostNetwork") or not wanted.get("nodeName") or status.get("phase") in ("Succeeded", "Failed"):
        return None
    sidecars = [each for each in wanted.get("initContainers") or () if each.get("restartPolicy") == "Always"]
    ports = (port for container in (*wanted["containers"], *sidecars) for port in container.get("ports") or ())
    return Pod(
        namespace=metadata["namespace"],
        name=metadata["name"],
        uid=(metadata.get("annotations") or {}).get(_MIRRORED) or metadata["uid"],
        node=wanted["nodeName"],
        labels=labels(item),
        named_ports=tuple(
            (port["name"], port.get("protocol", "TCP"), port["containerPort"]) for port in ports if port.get("name")
        ),
        addresses=tuple(entry["ip"] for entry in status.get("podIPs") or ()),
    )


def labels(item: Mapping[str, Any]) -> Mapping[str, str]:
    return item["metadata"].get("labels") or {}


def node(item: Mapping[str, Any]) -> Node:
    metadata = item["metadata"]
    try:
        ranges = tuple(map(span, item["spec"].get("podCIDRs") or ()))
    except ValueError:
        ranges = ()
    return Node(metadata["creationTimestamp"], metadata["name"], metadata["uid"], ranges)
