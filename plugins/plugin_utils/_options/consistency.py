"""Checks between the options of one host. Checks between hosts belong to the plan."""

from __future__ import annotations

from collections.abc import Mapping
from ipaddress import IPv4Address, IPv4Network
from typing import Any

from .. import _tokens
from .merge import Given
from .names import MAX_NODE_NAME
from .report import Report
from .table import BY_NAME

_NODE_PORTS = {10248: "the kubelet", 10249: "kube-proxy", 10250: "the kubelet", 10256: "kube-proxy"}
_SERVER_PORTS = {2379: "etcd", 2380: "etcd", 2381: "etcd", 10257: "the controller manager", 10259: "the scheduler"}
_UNUSABLE = tuple(map(IPv4Network, ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4")))
_OWN_CONTAINERD = (
    "selinux",
    "snapshotter",
    "disable-default-registry-endpoint",
    "airgap-extra-registry",
    "nonroot-devices",
)
_RANGE_KEYS = {"cluster-cidr", "service-cidr", "cluster-dns"}
_ID_SUFFIX = len("-0123abcd")
_DNS_OFFSET = 10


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
    network = IPv4Network(service_range)
    return str(network[min(_DNS_OFFSET, network.num_addresses - 1)])


def check(given: Mapping[str, Given], role: str, registries_origin: str, report: Report) -> None:
    host = _Host(given, report)
    _check_node(host)
    _check_ports(host, role)
    _check_runtime(host, registries_origin)
    if given.keys() & _RANGE_KEYS and not report.unreadable & (_RANGE_KEYS - given.keys()):
        _check_ranges(host)
    for key in ("token", "agent-token"):
        if key in given and _tokens.is_weak(host[key]):
            report.warn(
                given[key].origin,
                f"The {key} is weak: a sample value, or under {_tokens.MIN_LENGTH} characters. No agent can join with "
                "it alone, and hosts in the inventory do not need it. `openssl rand -hex 32` makes a strong one.",
            )


def _check_node(host: _Host) -> None:
    if "selinux" in host.given and "disable-selinux" in host.given:
        host.fault("selinux disable-selinux", "selinux and disable-selinux are both set.", "Keep selinux only.")
    if host["with-node-id"] and len(host["node-name"]) + _ID_SUFFIX > MAX_NODE_NAME:
        longest = MAX_NODE_NAME - _ID_SUFFIX
        host.fault("node-name", "node-name leaves no room for with-node-id.", f"Use {longest} characters at most.")
    for key in ("node-ip", "cluster-cidr", "service-cidr"):
        if len(host[key]) > 1:
            host.fault(key, f"{key} takes one IPv4 value, and has {', '.join(host[key])}.", "Keep one.")
    for key, addresses in (("node-ip", host["node-ip"]), ("advertise-address", [host["advertise-address"]])):
        if any(address.startswith("127.") for address in addresses):
            host.fault(key, f"{key} is a loopback address.", "Give one that other hosts can reach.")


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
    pods, services = IPv4Network(host["cluster-cidr"][0]), IPv4Network(host["service-cidr"][0])
    for key, network in (("cluster-cidr", pods), ("service-cidr", services)):
        if any(network.overlaps(unusable) for unusable in _UNUSABLE):
            host.fault(key, f"{key} {network} holds addresses that cannot be routed.", "Choose a private range.")
    if pods.overlaps(services):
        problem = f"cluster-cidr {pods} overlaps service-cidr {services}."
        host.fault("cluster-cidr service-cidr", problem, "Choose ranges that are apart.")
    if not 12 <= services.prefixlen <= 28:
        size = "large" if services.prefixlen < 12 else "small"
        host.fault("service-cidr", f"service-cidr {services} is too {size}.", "Use a prefix from /12 to /28.")
    mask = _node_mask(host["kube-controller-manager-arg"])
    if not mask - 16 <= pods.prefixlen <= mask:
        problem = f"cluster-cidr {pods} cannot be divided into a /{mask} for each node."
        host.fault("cluster-cidr", problem, f"Use a prefix from /{max(mask - 16, 1)} to /{mask}.")
    if "coredns" in host["disable"]:
        return  # The user's own DNS may be anywhere, such as at a link-local address on each node.
    for address in map(IPv4Address, host["cluster-dns"][:1]):
        if not services.network_address + 1 < address < services.broadcast_address:
            problem = f"cluster-dns {address} is not a free address of service-cidr {services}."
            host.fault("cluster-dns", problem, f"Remove it to get {dns_address(str(services))}.")


def _node_mask(arguments: tuple[str, ...]) -> int:
    mask = 24
    for argument in arguments:
        name, _, value = argument.lstrip("-").partition("=")
        if name in ("node-cidr-mask-size", "node-cidr-mask-size-ipv4") and value in map(str, range(1, 33)):
            mask = int(value)
    return mask
