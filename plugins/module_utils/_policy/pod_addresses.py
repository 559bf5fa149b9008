"""Which pod has which address. A node writes its sandboxes and its pods' status, so each counts only in its range."""

from __future__ import annotations

import bisect
import socket
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .._model.network_policy import Sandbox
from .objects import Node, Pod, Span


class Addressed(NamedTuple):
    pods: list[Pod]
    # Sandboxes of pods that the API does not have.
    unknown: list[Pod]


def trusted_ranges(nodes: Iterable[Node], cluster: Sequence[Span]) -> dict[str, list[Span]]:
    """Of two ranges that overlap, the older node's counts, as it does for routes."""
    taken: list[Span] = []
    found: dict[str, list[Span]] = {}
    for node in sorted(nodes):
        for own in node.ranges:
            place = bisect.bisect(taken, own)
            rivals = [each for each in taken[max(place - 1, 0) : place + 1] if each.version == own.version]
            free = all(each.last < own.first or own.last < each.first for each in rivals)
            if free and any(_within(own, each) for each in cluster):
                taken.insert(place, own)
                found.setdefault(node.name, []).append(own)
    return found


def _within(inner: Span, outer: Span) -> bool:
    return inner.version == outer.version and outer.first <= inner.first and inner.last <= outer.last


def _in_range(text: str, ranges: Sequence[Span]) -> str:
    """The address in its usual spelling, or nothing. This runs for every pod, and `ipaddress` is ten times slower."""
    version, family = (6, socket.AF_INET6) if ":" in text else (4, socket.AF_INET)
    try:
        packed = socket.inet_pton(family, text)
    except (OSError, ValueError):
        return ""
    number = int.from_bytes(packed, "big")
    inside = any(each.version == version and each.first <= number <= each.last for each in ranges)
    return socket.inet_ntop(family, packed) if inside else ""


def assign(
    pods: Iterable[Pod], sandboxes: Mapping[str, Sequence[Sandbox]], ranges: Mapping[str, Sequence[Span]]
) -> Addressed:
    """A sandbox knows an address sooner than a pod's status does, so the newest sandbox has the first word."""
    taken: set[str] = set()

    def take(node: str, addresses: Iterable[str]) -> tuple[str, ...]:
        valid = dict.fromkeys(_in_range(text, ranges.get(node, ())) for text in addresses)
        free = tuple(address for address in valid if address and address not in taken)
        taken.update(free)
        return free

    known = {(pod.node, pod.uid): pod for pod in pods}
    made: dict[tuple[str, str], Pod] = {}
    for node, listed in sandboxes.items():
        for sandbox in reversed(listed):
            key = (node, sandbox.uid)
            pod = made.get(key) or known.get(key) or Pod(sandbox.namespace, sandbox.name, sandbox.uid, node, {}, (), ())
            earlier = pod.addresses if key in made else ()
            made[key] = pod._replace(addresses=(*earlier, *take(node, sandbox.addresses)))
    others = [pod._replace(addresses=take(pod.node, pod.addresses)) for key, pod in known.items() if key not in made]
    return Addressed(
        pods=[*(pod for key, pod in made.items() if key in known), *others],
        unknown=[pod for key, pod in made.items() if key not in known and pod.addresses],
    )
