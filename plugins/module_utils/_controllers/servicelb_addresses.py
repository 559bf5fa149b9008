"""Which addresses each LoadBalancer Service gets. No I/O.

A node writes its own Node object. What it says there can take away only its own addresses, and add none.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

from .._model.packaged import ENABLE_LB, LB_POOL, PortReport

MOST_NAMED = 5


@dataclass(frozen=True)
class Node:
    name: str
    ready: bool
    internal: Sequence[str]
    external: Sequence[str] = ()
    report: PortReport = field(default_factory=PortReport)
    # The values of k3s's two labels, which an admission policy keeps a node from setting. None if it lacks one.
    enabled: str | None = None
    pool: str | None = None


@dataclass(frozen=True)
class Service:
    namespace: str
    name: str
    uid: str = ""
    version: str = ""
    created: str = ""
    # Of the type LoadBalancer, and of no class.
    balanced: bool = True
    ports: Sequence[str] = ()
    node_ports: Sequence[str] = ()
    families: Sequence[int] = (4,)
    local: bool = False
    pool: str = ""
    asks_for_address: bool = False
    # What its status has now, and whether another controller wrote that.
    published: Sequence[str] = ()
    foreign: bool = False

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class Cluster:
    # The addresses that the servers have recorded for each node.
    recorded: Mapping[str, Collection[str]]
    # What each port is kept for.
    reserved: Mapping[str, str]
    # The ranges of pods and Services.
    ranges: Sequence[str] = ()


@dataclass(frozen=True)
class Decision:
    addresses: Sequence[str] = ()
    # The reason and the message of an Event.
    warning: tuple[str, str] | None = None


def decide(
    services: Collection[Service], nodes: Collection[Node], endpoints: Mapping[str, Collection[str]], cluster: Cluster
) -> dict[str, Decision]:
    """`endpoints` are the nodes that have a ready pod of each Service."""
    decider = _Decider(services, sorted(nodes, key=lambda node: node.name), endpoints, cluster)
    # Ages are whole seconds. Of two Services of one age, the one that has the port keeps it.
    by_age = sorted(services, key=lambda service: (service.created, not service.published, service.key))
    return {service.key: decider.decide(service) for service in by_age if service.balanced and not service.foreign}


def _usable(text: str, cluster: Cluster) -> bool:
    """A node that joined by token has named its own addresses."""
    try:
        address = ip_address(text)
    except ValueError:
        return False
    special = address.is_loopback or address.is_link_local or address.is_multicast or address.is_unspecified
    mapped = "%" in text or getattr(address, "ipv4_mapped", None)
    inside = any(address in ip_network(cidr, strict=False) for cidr in cluster.ranges)
    return str(address) == text and not (special or mapped or inside)


def addresses_of(node: Node, family: int, cluster: Cluster) -> list[str]:
    """Behind NAT, packets arrive for the internal address, so kube-proxy must know that one too."""
    recorded = cluster.recorded.get(node.name, ())
    internal, external = (
        [text for text in listed if text in recorded and _usable(text, cluster) and (":" in text) == (family == 6)]
        for listed in (node.internal, node.external)
    )
    direct = external and set(external) <= set(node.report.local)
    return external if direct else [*external, *internal]


class _Decider:
    """Remembers which Service has got each port, so the oldest must come first."""

    def __init__(
        self,
        services: Collection[Service],
        nodes: Sequence[Node],
        endpoints: Mapping[str, Collection[str]],
        cluster: Cluster,
    ) -> None:
        self._endpoints, self._reserved = endpoints, cluster.reserved
        self._node_ports = {port: service.key for service in services for port in service.node_ports}
        self._has_pools = any(node.enabled is not None or node.pool is not None for node in nodes)
        listing = any(node.enabled is not None for node in nodes)
        self._nodes = [node for node in nodes if node.enabled == "true" or not listing]
        self._addresses = {(node.name, each): addresses_of(node, each, cluster) for node in nodes for each in (4, 6)}
        self._taken: dict[tuple[str, str], str] = {}

    def decide(self, service: Service) -> Decision:
        if refusal := self._refusal(service):
            return Decision((), ("PortReserved", f"{refusal}, so the Service gets no address. Choose another port."))
        candidates = [
            node for node in self._nodes if not (service.pool and self._has_pools) or node.pool == service.pool
        ]
        serving, unchecked = [], False
        clashes: dict[str, list[str]] = {}
        for node in candidates:
            own = [address for family in service.families for address in self._addresses[node.name, family]]
            if clash := self._clash(service, node, own):
                clashes.setdefault(clash, []).append(node.name)
                continue
            # Also while it is not served there, so that a port does not pass back and forth as pods come and go.
            self._taken.update({(address, port): service.key for address in own for port in service.ports})
            if node.ready and own and (not service.local or node.name in self._endpoints.get(service.key, ())):
                checked = all(port in node.report.holders for port in service.ports)
                serving += [node] if checked else []
                unchecked = unchecked or not checked
        found = [
            address for each in service.families for node in serving for address in self._addresses[node.name, each]
        ]
        warning = _warning(service, clashes, bool(candidates), bool(serving) or unchecked)
        return Decision(list(dict.fromkeys(found)), warning)

    def _refusal(self, service: Service) -> str:
        for port in service.ports:
            if port in self._reserved:
                return f"Port {port} is reserved for {self._reserved[port]}"
            if self._node_ports.get(port, service.key) != service.key:
                return f"Port {port} is a node port of the Service {self._node_ports[port]}"
        return ""

    def _clash(self, service: Service, node: Node, own: Sequence[str]) -> str:
        for port in service.ports:
            if node.report.holders.get(port):
                return f"Port {port} is in use by {node.report.holders[port]}"
            for address in own:
                if self._taken.get((address, port), service.key) != service.key:
                    return f"Port {port} is in use by the older Service {self._taken[address, port]}"
        return ""


def _named(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _warning(
    service: Service, clashes: Mapping[str, Sequence[str]], has_candidates: bool, served: bool
) -> tuple[str, str] | None:
    if clashes:
        causes = " ".join(f"{clash} on {_named(names)}." for clash, names in list(clashes.items())[:MOST_NAMED])
        return "PortInUse", f"{causes} The Service has no address there. Free the port, or choose another."
    if not has_candidates:
        return "NoNode", f"No node's labels {ENABLE_LB} and {LB_POOL} admit this Service."
    if not served:
        need = "a ready pod of this Service, which is Local" if service.local else "an address of this Service's family"
        return "NoNode", f"No Ready node has {need}."
    if service.asks_for_address:
        return "AddressIgnored", "loadBalancerIP has no effect, as servicelb gives the nodes' addresses."
    return None
