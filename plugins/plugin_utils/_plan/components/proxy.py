"""The services' environment, with the cluster's own traffic kept from a proxy."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from ..state.node import Node
from ..state.situation import Situation

PRIVATE_RANGES = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")


def peers(situation: Situation, component: str) -> list[str]:
    """The nodes that a component calls. Naming more would restart it whenever one of them comes or goes."""
    if component == "kube-apiserver":
        addresses = {name: entry.address for name, entry in situation.view.nodes.items()}
        urls = [url for node in situation.servers for url in node.datastore.endpoints]
        etcd = sorted({urlsplit(url).hostname or "" for url in urls})
        return [*sorted({**addresses, **{node.name: node.ips[0] for node in situation.nodes}}.values()), *etcd]
    if component == "kubelet":
        return sorted(address.rpartition(":")[0].strip("[]") for address in situation.known_servers.values())
    return []


def environment(node: Node, cluster: Mapping[str, Any], others: Iterable[str] = ()) -> dict[str, str]:
    variables = node.host.settings.variables
    env = dict(variables.env)
    if not any(name.upper() in ("HTTP_PROXY", "HTTPS_PROXY") for name in env):
        return env
    prefixes = {entry.address: f"/{entry.prefix}" for entry in node.host.survey.addresses}
    exempt = [
        *f"{env.get('NO_PROXY', '')},{env.get('no_proxy', '')}".replace(",", " ").split(),
        *("localhost", "127.0.0.1", "::1", ".svc", f".{cluster['cluster-domain']}"),
        *cluster["cluster-cidr"],
        *cluster["service-cidr"],
        *(str(ipaddress.ip_network(ip + prefixes.get(ip, ""), strict=False)) for ip in node.ips),
        *PRIVATE_RANGES,
    ]
    ranges = [network for network in map(_network, exempt) if network]
    for name in filter(None, (variables.api_endpoint, *others)):
        address = _network(name)
        if not (address and any(address.network_address in network for network in ranges)):
            exempt.append(name)
    joined = ",".join(dict.fromkeys(exempt))
    return {**env, "NO_PROXY": joined, "no_proxy": joined}


def _network(text: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        return None
