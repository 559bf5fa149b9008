"""A node's own addresses. Every node has one in IPv4, and in a dual-stack cluster one in IPv6."""

from __future__ import annotations

from collections.abc import Mapping
from ipaddress import ip_network
from typing import Any

from ....module_utils._model.access import VIP_KEY
from ....module_utils._model.record import NodeRecord
from ....module_utils._model.survey import Address
from ..._formats.faults import Fault
from ..._options.network import of_family
from .model import Host


def has_ipv6(cluster: Mapping[str, Any]) -> bool:
    return bool(of_family(cluster.get("cluster-cidr", ()), 6))


def ipv6_first(cluster: Mapping[str, Any], key: str) -> bool:
    return ":" in next(iter(cluster.get(key, ())), "")


def interface_of(host: Host, address: str) -> str:
    return next((entry.interface for entry in host.survey.addresses if entry.address == address), "")


def _held(host: Host, version: int) -> list[Address]:
    floating = (host.settings.variables.api_vip.address, host.record.cluster.get(VIP_KEY, {}).get("address"))
    own = (entry for entry in host.survey.addresses if entry.is_global and entry.address not in floating)
    return [entry for entry in own if of_family([entry.address], version)]


def _given(host: Host, version: int, faults: list[Fault]) -> str:
    address = of_family(host.settings["node-ip"], version)
    local = [entry.address for entry in _held(host, version)]
    if address and address not in local:
        choices = f"Use one of: {', '.join(local)}." if local else f"It has none in IPv{version}."
        problem = f"node-ip {address} is not an address of this host."
        faults.append(host.fault("node-ip", problem, f"{choices} For one behind NAT, set node-external-ip."))
    return address


def _recorded(host: Host) -> NodeRecord:
    return host.record if host.settled or host.survey.wal else NodeRecord()


def _own_address(host: Host, held: list[Address]) -> str:
    """Of one interface's addresses, the one that is least likely to float to another host."""
    source, called = host.survey.default_source, host.connection_address
    on_subnet = [entry.address for entry in held if entry.prefix < 32]
    # Among /32 addresses the kernel takes the first as its source, whichever that is.
    preferred = (source, called) if on_subnet else (called, source)
    choices = on_subnet or [entry.address for entry in held]
    return next((address for address in (*preferred, *choices) if address in choices), "")


def ipv4(host: Host, faults: list[Fault]) -> str:
    settings, own = host.settings, _held(host, 4)
    local = [entry.address for entry in own]

    def first_on(interface: str) -> str:
        return _own_address(host, [entry for entry in own if entry.interface == interface])

    interface = settings["flannel-iface"]
    if interface and not first_on(interface):
        choices = ", ".join(dict.fromkeys(entry.interface for entry in own))
        problem = f"flannel-iface {interface} has no IPv4 address here."
        faults.append(host.fault("flannel-iface", problem, f"Use one of: {choices}."))
    if given := _given(host, 4, faults):
        return given
    candidates = (
        _recorded(host).node_ip,
        first_on(interface),
        settings["advertise-address"],
        first_on(host.survey.default_interface),
    )
    found = next((address for address in candidates if address in local), local[0] if len(local) == 1 else "")
    if not found and local:
        problem = "There is no default route to take the node's IPv4 address from."
        faults.append(host.fault("node-ip", problem, "Set node-ip."))
    elif not found:
        problem = "It has no IPv4 address, which etcd and the tunnel between nodes need."
        faults.append(host.fault("node-ip", problem, "Give it one. A private one will do."))
    return found


def ipv6(host: Host, beside: str, cluster: Mapping[str, Any], faults: list[Fault]) -> str:
    """Unless it is given, it is on the interface of the IPv4 address `beside`."""
    given, interface = _given(host, 6, faults), interface_of(host, beside)
    if given or not (has_ipv6(cluster) and interface):
        return given
    own = _held(host, 6)
    local = [entry.address for entry in own]
    lasting = [entry.address for entry in own if entry.interface == interface and not entry.fleeting]
    candidates = (_recorded(host).node_ipv6, host.settings["advertise-address"], *lasting)
    found = next((address for address in candidates if address in local), "")
    if not found:
        problem = f"The cluster is dual-stack, and {interface} has no lasting IPv6 address."
        faults.append(host.fault("node-ip", problem, f"Give it one, or set node-ip to {beside} and an IPv6 address."))
    return found


def pod_ranges(host: Host, cluster: Mapping[str, Any]) -> list[str]:
    """The host's part of each range of cluster-cidr, in that order. None, unless it has a part of each."""
    own = [ip_network(text) for text in host.survey.pod_ranges]
    parts = [
        [str(part) for part in own if part.network_address in whole and part.prefixlen >= whole.prefixlen]
        for whole in (ip_network(text, strict=False) for text in cluster["cluster-cidr"])
    ]
    return [found[0] for found in parts] if all(parts) else []
