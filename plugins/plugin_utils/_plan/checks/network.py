"""Faults in how a host's addresses, links and name servers fit its cluster."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from ....module_utils._host.resolvers import nameservers
from ....module_utils._model.host_settings import LEAST_IPV6_MTU, TUNNEL_OVERHEAD
from ..._formats.faults import Fault
from ..components import common, host_network, node_services, provision, resolver
from ..state import addresses
from ..state import cluster as cluster_settings
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation


def faults(node: Node, situation: Situation) -> Iterator[Fault]:
    for check in (_ranges, _families, _links, _name_servers):
        for option, problem, remedy in check(node, situation):
            yield node.host.fault(option, problem, remedy)


def _ranges(node: Node, situation: Situation) -> Findings:
    for key in ("cluster-cidr", "service-cidr"):
        for cidr in situation.cluster[key]:
            for address in node.ips:
                if ip_address(address) in ip_network(cidr):
                    yield key, f"The node's address {address} lies inside {key} {cidr}.", f"Choose another {key}."


def _families(node: Node, situation: Situation) -> Findings:
    cluster, bound, advertised = situation.cluster, node["bind-address"], node["advertise-address"]
    if advertised and (":" in advertised) != addresses.ipv6_first(cluster, "service-cidr"):
        problem = f"advertise-address {advertised} is not in the family of service-cidr {cluster['service-cidr'][0]}."
        yield "advertise-address", problem, "Give an address in that family, or put the other range first."
    if bound in common.WILDCARDS:
        return
    if node.pods_ipv6_first or (node.host.is_server and node.services_ipv6_first):
        yield "bind-address", "With an IPv6 range first, this node is called in both families.", "Remove bind-address."
    elif bound != node.ip:
        problem = f"Other nodes reach this one at {node.ip}, not at bind-address."
        yield "bind-address", problem, "Use that address, or set node-ip to match."


def _links(node: Node, situation: Situation) -> Findings:
    if not node_services.has_pod_network(node, situation):
        return
    cluster, interface = situation.cluster, node.interface
    network = cluster_settings.network_of(node.host, cluster["network"], cluster["cluster-cidr"], [])
    dual, tunnelled = addresses.has_ipv6(cluster), network["backend"] in TUNNEL_OVERHEAD
    if dual and not tunnelled and addresses.interface_of(node.host, node.ipv6) not in ("", interface):
        problem = f"host-gw routes both families through {interface}, which does not have {node.ipv6}."
        yield "node-ip", problem, f"Give an IPv6 address of {interface}."
    link = next((entry.mtu for entry in node.host.survey.addresses if entry.interface == interface), 0)
    if not link:
        return
    overhead = TUNNEL_OVERHEAD.get(network["backend"], 0)
    mtu = network["mtu"] or link - overhead
    if tunnelled and mtu > link - overhead:
        problem = f"Pods cannot have an MTU of {mtu}: {interface} has {link}, and the tunnel takes {overhead}."
        yield "flannel-conf", problem, f"Set Backend.MTU to {link - overhead} or less."
    elif dual and mtu < LEAST_IPV6_MTU:
        problem = f"Pods would get an MTU of {mtu}, and IPv6 needs {LEAST_IPV6_MTU}."
        if network["mtu"]:
            yield "flannel-conf", problem, "Raise Backend.MTU."
        else:
            yield "", problem, f"Raise the MTU of {interface} to {LEAST_IPV6_MTU + overhead}, or use host-gw."


def _name_servers(node: Node, situation: Situation) -> Findings:
    path, cluster = node["resolv-conf"], situation.cluster
    if not path or "coredns" in cluster["disable"]:
        return
    listed = nameservers(node.host.survey.text_of(path))
    # A link-local server is only out of reach. These would make CoreDNS ask itself.
    looping = [server for server in listed if resolver.is_local(server, cluster) and not server.startswith("fe80:")]
    if looping:
        problem = f"{path} names {looping[0]}, which is no name server that CoreDNS could forward to from a pod."
        yield "resolv-conf", problem, "List the servers behind the stub, or remove the option."


def warnings(node: Node, situation: Situation) -> Iterator[str]:
    firewall, variables = node.host.survey.firewall, node.host.settings.variables
    if not any(resolver.choose(node, situation.cluster)):
        yield f"No name server that pods could reach is configured, so they use {resolver.FALLBACK}. Set resolv-conf."
    if firewall and not host_network.manages_firewall(node, situation):
        ports = ", ".join([*provision.ports(node, situation), *variables.firewall_ports])
        yield f"{firewall} is active. Open {ports} and the pod range, or set slipway_manage_firewall."
