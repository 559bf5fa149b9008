"""Tries the pod network between hosts, and works out which node is at fault."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from .._base import paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._model.host_settings import DEVICE, TUNNEL_OVERHEAD, WIREGUARD
from .._model.serialization import dump
from .._model.status_steps import Link, ProbeLinks

TRIES, SECONDS = 3, 1.0
SMALL, IP_HEADER = 64, 20
_IP_MTU, _IP_MTU_DISCOVER, _DO_NOT_FRAGMENT = 14, 10, 2
_ECHO_REQUEST, _ECHO_REPLY = 8, 0
BLOCKED = (
    "no packet gets through the pod network. The likely cause is a firewall that blocks UDP port {port} between the "
    "nodes. Open it."
)
NO_TCP = (
    "a ping gets through the pod network, and TCP does not. The likely cause is checksum offload: try `ethtool "
    f"--offload {DEVICE} tx off`. If not, a firewall drops calls from the pod range."
)
TOO_LARGE = (
    "small packets get through the pod network, and full-size ones do not. The likely cause is an MTU below {size} on "
    "its card or its network. Raise it, or lower the pods' MTU: see docs/guides/networks.md."
)


def _echo_request(size: int, mark: bytes) -> bytes:
    body = mark.ljust(size - IP_HEADER - 4, b"\0")
    words = struct.pack("!BBH", _ECHO_REQUEST, 0, 0) + body + b"\0" * (len(body) % 2)
    total = sum(struct.unpack(f"!{len(words) // 2}H", words)) % 0xFFFF
    return struct.pack("!BBH", _ECHO_REQUEST, 0, 0xFFFF - total) + body


def _ping(address: str, *, full_size: bool) -> tuple[bool, int]:
    """Whether it was answered, and its size."""
    size, mark = SMALL, os.urandom(12)
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP) as link:
        link.setsockopt(socket.IPPROTO_IP, _IP_MTU_DISCOVER, _DO_NOT_FRAGMENT)
        link.connect((address, 0))
        link.settimeout(SECONDS)
        for __ in range(TRIES):
            # Asked each time, as a router on the way may have named a smaller one. Pods would learn that too.
            size = link.getsockopt(socket.IPPROTO_IP, _IP_MTU) if full_size else SMALL
            deadline = time.monotonic() + SECONDS
            with contextlib.suppress(OSError):
                link.send(_echo_request(size, mark))
                while time.monotonic() < deadline:
                    answer = link.recv(IP_HEADER + 16)[IP_HEADER:]
                    if answer[0] == _ECHO_REPLY and answer[4:] == mark:
                        return True, size
    return False, size


def _connects(address: str) -> bool:
    try:
        socket.create_connection((address, paths.KUBELET_PORT), TRIES * SECONDS).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return True


def measure(source: str, targets: Mapping[str, str]) -> list[Link]:
    def one(target: str) -> Link:
        small = _ping(targets[target], full_size=False)[0]
        large, size = _ping(targets[target], full_size=True) if small else (True, 0)
        return Link(source, target, small, _connects(targets[target]), 0 if large else size)

    with ThreadPoolExecutor(64) as pool:
        return list(pool.map(one, targets))


def probe(spec: ProbeLinks, check_mode: bool) -> Outcome:
    return Outcome(output={"links": dump(measure(spec.node, spec.targets))})


def blame(failed: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The fewest nodes that explain these pairs. Where either end of a pair would do, both are given."""
    left, found = set(map(frozenset, failed)), []
    while left:
        node, count = min(Counter(each for pair in left for each in pair).items(), key=lambda item: (-item[1], item[0]))
        found.append([node] if count > 1 else sorted(next(pair for pair in left if node in pair)))
        left = {pair for pair in left if node not in pair}
    return found


def problems(links: Sequence[Link], network: Mapping[str, Any]) -> list[str]:
    """`network` is the cluster's setting. Without a tunnel a firewall may rightly drop these calls between hosts."""
    backend = network["backend"]
    size = max((link.lost_size for link in links), default=0) + TUNNEL_OVERHEAD.get(backend, 0)
    blocked = BLOCKED.format(port=network["port"]) + " `wg show` lists the handshakes." * (backend == WIREGUARD)
    showing = {
        blocked: [link for link in links if backend in TUNNEL_OVERHEAD and not (link.ping or link.tcp)],
        NO_TCP: [link for link in links if backend == "vxlan" and link.ping and not link.tcp],
        TOO_LARGE.format(size=size): [link for link in links if link.lost_size],
    }
    return [
        f"{' or '.join(nodes)}: {cause}"
        for cause, found in showing.items()
        for nodes in blame((link.source, link.target) for link in found)
    ]


def insist_on_overlay(source: str, targets: Mapping[str, str], network: Mapping[str, Any], patience: float) -> None:
    """For nodes that have just joined. Their peers take a moment to learn of them."""
    deadline, failing = time.monotonic() + patience, dict(targets)
    while failing:
        # A firewall that lets only the pods in is no fault, so one answer of either kind will do.
        links = [link for link in measure(source, failing) if link.lost_size or not (link.ping or link.tcp)]
        failing = {link.target: targets[link.target] for link in links}
        if links and time.monotonic() > deadline:
            # If this node reaches any other, the fault is not its own.
            own = [link if len(failing) == len(targets) else replace(link, source=link.target) for link in links]
            lines = [f"- {each}" for each in problems(own, network)]
            raise SlipwayError("\n".join(["The nodes are Ready, but their pods could not reach each other.", *lines]))
