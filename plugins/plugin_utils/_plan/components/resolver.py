"""The name servers that CoreDNS forwards to. In a pod, a stub on the host's loopback would be CoreDNS itself."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from typing import Any, NamedTuple

from ....module_utils._host.resolvers import FILES
from ..state import addresses
from ..state.node import Node

FALLBACK = "8.8.8.8"


class Resolver(NamedTuple):
    """A file of the host that will do as it is, or else the servers for a file of our own."""

    path: str = ""
    servers: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "".join(f"nameserver {server}\n" for server in self.servers or [FALLBACK])


def is_local(server: str, cluster: Mapping[str, Any]) -> bool:
    """Whether, from a pod, this address leads nowhere or back to the cluster's DNS."""
    try:
        address = ipaddress.ip_address(server)
    except ValueError:
        return True
    address = getattr(address, "ipv4_mapped", None) or address
    on_link = address.version == 6 and address.is_link_local
    is_service = any(address in ipaddress.ip_network(cidr) for cidr in cluster["service-cidr"])
    is_coredns = is_service and str(address) in cluster["cluster-dns"]
    return address.is_loopback or address.is_unspecified or on_link or is_coredns


def choose(node: Node, cluster: Mapping[str, Any]) -> Resolver:
    if node["resolv-conf"]:
        return Resolver(node["resolv-conf"])
    partial: list[Resolver] = []
    for path in FILES:
        listed = node.host.survey.resolvers.get(path, ())
        remote = [server for server in listed if not is_local(server, cluster)]
        usable = tuple(server for server in remote if ":" not in server or addresses.has_ipv6(cluster))
        if usable and len(remote) == len(listed):
            return Resolver(path)
        if usable:
            partial.append(Resolver(servers=usable))
    return next(iter(partial), Resolver())
