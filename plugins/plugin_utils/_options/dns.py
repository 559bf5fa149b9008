"""Reads `slipway_dns`."""

from __future__ import annotations

import math
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from . import layers, names, network, scalars, values
from .option import Given
from .report import Invalid, Report, shown

VARIABLE = "slipway_dns"
IMAGES = {"coredns": ("coredns",), "kube-dns": ("kubedns", "dnsmasq", "sidecar", "autoscaler"), "none": ()}
# The most that each provider's forwarder takes.
MOST_UPSTREAMS = {"coredns": 15, "kube-dns": 3}
_RKE_SPELLINGS = {"upstreamnameservers": "upstream_servers", "stubdomains": "stub_domains"}


@dataclass(frozen=True)
class Scaling:
    min: int = 1
    max: int = 0
    nodes_per_replica: int = 16
    cores_per_replica: int = 0

    def replicas(self, nodes: int) -> int:
        wanted = max(math.ceil(nodes / self.nodes_per_replica), min(nodes, 2), self.min)
        return min(wanted, self.max or wanted)


@dataclass(frozen=True)
class Dns:
    # Empty is CoreDNS, unless the option `disable` names it.
    provider: str = ""
    address: tuple[str, ...] = ()
    domain: str = ""
    images: dict[str, str] = field(default_factory=dict)
    upstream_servers: tuple[str, ...] = ()
    stub_domains: dict[str, tuple[str, ...]] = field(default_factory=dict)
    node_selector: dict[str, str] = field(default_factory=dict)
    tolerations: tuple[str, ...] = ()
    scaling: Scaling = Scaling()


def read(value: Any) -> Dns:
    if isinstance(value, str) and ":" not in value and "\n" not in value.strip():
        value = {"provider": value}
    written = layers.joined(value, VARIABLE)
    dns = Dns(**layers.fields({_RKE_SPELLINGS.get(key, key): item for key, item in written.items()}, _READERS))
    provider = dns.provider or "coredns"
    if provider == "none":
        if dns != Dns(provider, dns.address, dns.domain):
            raise Invalid("With provider none, only address and domain have an effect.", "Remove the other keys.")
        return dns
    if unused := sorted(dns.images.keys() - set(IMAGES[provider])):
        raise Invalid(f"images: {provider} has no image {unused[0]}.", f"Use {', '.join(IMAGES[provider])}.")
    if len(dns.upstream_servers) > MOST_UPSTREAMS[provider]:
        raise Invalid(f"upstream_servers: {provider} takes {MOST_UPSTREAMS[provider]} at most.", "List fewer.")
    if provider == "coredns" and dns.scaling.cores_per_replica:
        raise Invalid("scaling: only kube-dns's autoscaler counts cores.", "Use nodes_per_replica.")
    return dns


def lay_over(dns: Dns, given: MutableMapping[str, Given], report: Report) -> None:
    """Gives a server's options what `slipway_dns` says in other words."""
    for key, value in (("cluster-dns", dns.address), ("cluster-domain", dns.domain)):
        if value and given.setdefault(key, Given(value, VARIABLE, 0)).value != value:
            report.fault(VARIABLE, f"It disagrees with {key} in {given[key].origin}.", "Set one of the two.")
    disabled = given.get("disable", Given((), VARIABLE, 0))
    if dns.provider == "none" and "coredns" not in disabled.value:
        given["disable"] = disabled._replace(value=(*disabled.value, "coredns"))
    elif "coredns" in disabled.value and not dns.provider.startswith(("none", "kube-dns")) and _shapes_pods(dns):
        report.fault(VARIABLE, f"It configures CoreDNS, which {disabled.origin} disables.", "Remove one of the two.")
    domain = given["cluster-domain"].value if "cluster-domain" in given else "cluster.local"
    if domain in dns.stub_domains:
        report.fault(VARIABLE, f"stub_domains: {domain} is the cluster's own domain.", "Remove it.")


def _shapes_pods(dns: Dns) -> bool:
    return dns != Dns(address=dns.address, domain=dns.domain)


def _items(value: Any, read_one: Callable[[Any], str]) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    return tuple(dict.fromkeys(read_one(part) for item in listed for part in scalars.comma_separated(item)))


def _provider(value: Any) -> str:
    provider = scalars.text(value).lower()
    if provider not in IMAGES:
        raise Invalid(f"{shown(provider)} is not a DNS provider.", f"Use {', '.join(IMAGES)}.")
    return provider


def _server(value: Any) -> str:
    name, port = network.endpoint(value)
    try:
        address = network.address(name)
    except Invalid as error:
        raise Invalid(error.problem, "Write it as 192.0.2.53, or as 192.0.2.53:5353.") from None
    if address.startswith("127.") or address == "::1":
        raise Invalid(f"In a pod, {address} is the pod itself.", "Give an address that pods can reach.")
    if port is None:
        return address
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def _stub_domains(value: Any) -> dict[str, tuple[str, ...]]:
    found = {}
    for domain, servers in layers.mapping(value).items():
        if scalars.is_empty(servers):
            raise Invalid(f"{shown(str(domain))} has no server.", "List at least one address.")
        found[network.dns_name(domain)] = _items(servers, _server)
    return found


def _node_selector(value: Any) -> dict[str, str]:
    pairs = (names.label(f"{key}={scalars.text(item)}").partition("=") for key, item in layers.mapping(value).items())
    return {key: item for key, __, item in pairs}


def _scaling(value: Any) -> Scaling:
    keys = ("min", "max", "nodes_per_replica", "cores_per_replica")
    scaling = Scaling(**layers.fields(value, dict.fromkeys(keys, lambda count: scalars.number(count, 1, 100_000))))
    if 0 < scaling.max < scaling.min:
        raise Invalid("max is below min.", "Raise it.")
    return scaling


_READERS: dict[str, Callable[[Any], Any]] = {
    "provider": _provider,
    "address": lambda value: _items(value, network.address),
    "domain": network.dns_name,
    "images": lambda value: layers.fields(
        value, {name: values.TYPES["image"].read for own in IMAGES.values() for name in own}
    ),
    "upstream_servers": lambda value: _items(value, _server),
    "stub_domains": _stub_domains,
    "node_selector": _node_selector,
    "tolerations": lambda value: _items(value, names.taint),
    "scaling": _scaling,
}
