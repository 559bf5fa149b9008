"""What the network needs of a host: kernel settings, open ports, and devices that NetworkManager leaves alone."""

from __future__ import annotations

from ....module_utils._base import paths
from ....module_utils._model import host_settings
from ....module_utils._model.component import File
from ....module_utils._model.host_steps import Firewall
from ..state import addresses
from ..state.node import Node
from ..state.situation import Situation
from . import hardening, node_services, units

SYSCTLS = {
    "net.ipv4.ip_forward": "1",
    "net.ipv4.conf.default.forwarding": "1",
    "net.bridge.bridge-nf-call-iptables": "1",
}
IPV6_SYSCTLS = {
    "net.ipv6.conf.all.forwarding": "1",
    "net.ipv6.conf.default.forwarding": "1",
    "net.bridge.bridge-nf-call-ip6tables": "1",
}
# The bridge plugin names a pod's end of the cable with eight hexadecimal digits.
UNMANAGED = (host_settings.BRIDGE, host_settings.DEVICE, "veth????????", "kube-ipvs0")


def _hearing_routers(node: Node) -> list[str]:
    """Interfaces on which the kernel accepts router advertisements, or did until we turned forwarding on."""
    earlier = node.host.record.accept_ra
    return sorted(
        {
            entry.interface
            for entry in node.host.survey.addresses
            if entry.is_global and entry.accept_ra
            if entry.accept_ra == 2 or not entry.forwards_ipv6 or entry.interface in earlier
        }
    )


def sysctls(node: Node, situation: Situation) -> dict[str, str]:
    found = {**SYSCTLS, **hardening.sysctls(node, situation)}
    if not addresses.has_ipv6(situation.cluster):
        return found
    # A host that forwards ignores routers, unless this is 2.
    hearing = {f"net.ipv6.conf.{name.replace('.', '/')}.accept_ra": "2" for name in _hearing_routers(node)}
    return {**found, **hearing, **IPV6_SYSCTLS}


def files(node: Node, situation: Situation) -> list[File]:
    settings = "".join(f"{name} = {value}\n" for name, value in sysctls(node, situation).items())
    found = [File(paths.SYSCTL_FILE, units.HEADER + settings, 0o644)]
    if node.host.survey.network_manager and node_services.has_pod_network(node, situation):
        devices = ";".join(f"interface-name:{name}" for name in UNMANAGED)
        found.append(
            File(paths.NETWORK_MANAGER_FILE, f"{units.HEADER}[keyfile]\nunmanaged-devices+={devices}\n", 0o644)
        )
    return found


def firewall(node: Node, situation: Situation, ports: list[str]) -> Firewall | None:
    host, cluster = node.host, situation.cluster
    # Emptying slipway_firewall_ports must still close its ports, even if nothing else manages the firewall.
    closing = host.record.firewall_ports and not host.settings.variables.firewall_ports
    if not (host.survey.firewall and (host.settings.variables.manage_firewall or closing)):
        return None
    own = {node.interface, *(addresses.interface_of(host, address) for address in node.ips)}
    return Firewall(
        kind=host.survey.firewall,
        ports=ports,
        interfaces=sorted(own),
        # The operator's ports are for callers from outside too.
        extra_ports=host.settings.variables.firewall_ports,
        extra_interfaces=sorted({*own, host.survey.default_interface} - {""}),
        sources=[*cluster["cluster-cidr"], *cluster["service-cidr"]],
        pods=cluster["cluster-cidr"],
        host_routes=cluster["network"]["backend"] == "host-gw",
        opened_file=f"{node.layout.data}/firewall.json",
    )


def accepting_routers(node: Node, situation: Situation) -> list[str]:
    return _hearing_routers(node) if addresses.has_ipv6(situation.cluster) else []
