"""Checks between the options of one host. Checks between hosts belong to the plan."""

from __future__ import annotations

from collections.abc import Mapping
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any

from .._formats import tokens
from .names import MAX_NODE_NAME
from .network import of_family
from .option import Given
from .report import Report
from .table import BY_NAME

_NODE_PORTS = {10248: "the kubelet", 10249: "kube-proxy", 10250: "the kubelet", 10256: "kube-proxy"}
_SERVER_PORTS = {2379: "etcd", 2380: "etcd", 2381: "etcd", 10257: "the controller manager", 10259: "the scheduler"}
_UNUSABLE = tuple(
    map(ip_network, ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "::/8", "fe80::/10", "ff00::/8"))
)
_OWN_CONTAINERD = (
    "selinux",
    "snapshotter",
    "default-runtime",
    "disable-default-registry-endpoint",
    "airgap-extra-registry",
    "nonroot-devices",
)
_RANGE_KEYS = {"cluster-cidr", "service-cidr", "cluster-dns"}
_ID_SUFFIX = len("-0123abcd")
_DNS_OFFSET = 10
_NODE_MASKS = {4: 24, 6: 64}
_NEEDS_IPV4 = "IPv6 alone is not supported, because etcd and the tunnel between nodes use IPv4."


class _Host:
    def __init__(self, given: Mapping[str, Given], report: Report) -> None:
        self.given = given
        self.report = report

    def __getitem__(self, key: str) -> Any:
        return self.given[key].value if key in self.given else BY_NAME[key].default

    def fault(self, keys: str, problem: str, remedy: str) -> None:
        origins = dict.fromkeys(self.given[key].origin for key in keys.split() if key in self.given)
        self.report.fault(" and ".join(origins), problem, remedy)


def dns_address(service_range: str) -> str:
    network = ip_network(service_range)
    return str(network[min(_DNS_OFFSET, network.num_addresses - 1)])


def check(given: Mapping[str, Given], role: str, registries_origin: str, report: Report) -> None:
    host = _Host(given, report)
    _check_node(host)
    _check_ports(host, role)
    _check_runtime(host, registries_origin)
    if given.keys() & _RANGE_KEYS and not report.unreadable & (_RANGE_KEYS - given.keys()):
        _check_ranges(host)
    for key in ("token", "agent-token"):
        if key in given and tokens.is_weak(host[key]):
            report.warn(
                given[key].origin,
                f"The {key} is weak: a sample value, or under {tokens.MIN_LENGTH} characters. No agent can join with "
                "it alone, and hosts in the inventory do not need it. `openssl rand -hex 32` makes a strong one.",
            )


def _check_node(host: _Host) -> None:
    if "selinux" in host.given and "disable-selinux" in host.given:
        host.fault("selinux disable-selinux", "selinux and disable-selinux are both set.", "Keep selinux only.")
    if host["with-node-id"] and len(host["node-name"]) + _ID_SUFFIX > MAX_NODE_NAME:
        longest = MAX_NODE_NAME - _ID_SUFFIX
        host.fault("node-name", "node-name leaves no room for with-node-id.", f"Use {longest} characters at most.")
    for key in ("node-ip", "cluster-cidr", "service-cidr"):
        written = ", ".join(host[key])
        if len({":" in item for item in host[key]}) < len(host[key]):
            host.fault(key, f"{key} takes one IPv4 and one IPv6 value at most, and has {written}.", "Keep one of each.")
        elif host[key] and not of_family(host[key], 4):
            host.fault(key, f"{key} has only {written}. {_NEEDS_IPV4}", "Add an IPv4 value, for dual stack.")
    for key, addresses in (("node-ip", host["node-ip"]), ("advertise-address", [host["advertise-address"]])):
        for address in map(ip_address, filter(None, addresses)):
            if address.is_loopback or (address.version == 6 and address.is_link_local):
                kind = "loopback" if address.is_loopback else "link-local"
                host.fault(key, f"{key} is a {kind} address.", "Give one that other hosts can reach.")


def _check_ports(host: _Host, role: str) -> None:
    taken = {**_NODE_PORTS, **(_SERVER_PORTS if role == "server" else {})}
    for key in ("https-listen-port", "lb-server-port") if role == "server" else ("lb-server-port",):
        port = host[key]
        if port in taken:
            host.fault(f"{key} {taken[port]}", f"{key}: port {port} is taken by {taken[port]}.", "Choose another.")
        taken[port] = key
    if host["advertise-port"] not in (0, host["https-listen-port"]):
        option = BY_NAME["advertise-port"]
        host.fault(option.name, f"advertise-port differs from https-listen-port. {option.reason}", option.alternative)


def _check_runtime(host: _Host, registries_origin: str) -> None:
    if not (host["docker"] or host["container-runtime-endpoint"]):
        return
    unused = [(key, host.given[key].origin) for key in _OWN_CONTAINERD if host[key] != BY_NAME[key].default]
    if registries_origin:
        unused.append(("The registry configuration", registries_origin))
    for what, origin in unused:
        host.report.warn(origin, f"{what} does not reach a runtime that you run. Configure it in that runtime.")


def _check_ranges(host: _Host) -> None:
    for version in (4, 6):
        pods, services = (of_family(host[key], version) for key in ("cluster-cidr", "service-cidr"))
        if pods:
            _check_pod_range(host, ip_network(pods))
        if services:
            _check_service_range(host, ip_network(services))
        if pods and services and ip_network(pods).overlaps(ip_network(services)):
            problem = f"cluster-cidr {pods} overlaps service-cidr {services}."
            host.fault("cluster-cidr service-cidr", problem, "Choose ranges that are apart.")
        if services and not pods and version == 6:
            problem = f"service-cidr has {services}, but pods have no IPv6 addresses."
            host.fault("cluster-cidr service-cidr", problem, "Add an IPv6 range to cluster-cidr.")
        # The user's own DNS may be anywhere, such as at a link-local address on each node.
        if "coredns" not in host["disable"] and (address := of_family(host["cluster-dns"], version)):
            _check_dns(host, address, services)


def _check_routable(host: _Host, key: str, network: IPv4Network | IPv6Network) -> None:
    if any(network.overlaps(unusable) for unusable in _UNUSABLE):
        host.fault(key, f"{key} {network} holds addresses that cannot be routed.", "Choose a private range.")


def _check_pod_range(host: _Host, pods: IPv4Network | IPv6Network) -> None:
    _check_routable(host, "cluster-cidr", pods)
    mask = _NODE_MASKS[pods.version]
    for argument in host["kube-controller-manager-arg"]:
        name, __, value = argument.lstrip("-").partition("=")
        if name == "node-cidr-mask-size" and pods.version == 6:
            problem = "The controller manager takes no node-cidr-mask-size in a dual-stack cluster."
            host.fault("kube-controller-manager-arg", problem, f"Use {name}-ipv4 and {name}-ipv6.")
        elif name in ("node-cidr-mask-size", f"node-cidr-mask-size-ipv{pods.version}"):
            mask = int(value) if value in map(str, range(1, pods.max_prefixlen + 1)) else mask
    if not mask - 16 <= pods.prefixlen <= mask:
        problem = f"cluster-cidr {pods} cannot be divided into a /{mask} for each node."
        host.fault("cluster-cidr", problem, f"Use a prefix from /{max(mask - 16, 1)} to /{mask}.")


def _check_service_range(host: _Host, services: IPv4Network | IPv6Network) -> None:
    _check_routable(host, "service-cidr", services)
    widest, narrowest = services.max_prefixlen - 20, services.max_prefixlen - 4
    if not widest <= services.prefixlen <= narrowest:
        problem = f"service-cidr {services} is too {'large' if services.prefixlen < widest else 'small'}."
        host.fault("service-cidr", problem, f"Use a prefix from /{widest} to /{narrowest}.")


def _check_dns(host: _Host, address: str, services: str) -> None:
    if not services:
        problem = f"cluster-dns has {address}, but service-cidr has no range in that family."
        host.fault("cluster-dns", problem, "Remove the address, or add a range.")
        return
    network = ip_network(services)
    if not int(network.network_address) + 1 < int(ip_address(address)) < int(network.broadcast_address):
        problem = f"cluster-dns {address} is not a free address of service-cidr {services}."
        host.fault("cluster-dns", problem, f"Remove it to get {dns_address(services)}.")
