"""What the network needs of a host: kernel settings, open ports, and devices that NetworkManager leaves alone."""

from __future__ import annotations

from ....module_utils._base import paths
from ....module_utils._model import host_settings
from ....module_utils._model.access import VIP_KEY
from ....module_utils._model.component import File
from ....module_utils._model.host_steps import Firewall, InnerPorts
from ..state import addresses, vip
from ..state.cluster import OPEN_FIREWALL
from ..state.node import Node
from ..state.situation import Situation
from . import common, hardening, node_services, units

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


def _unmanaged(node: Node, situation: Situation) -> tuple[str, ...]:
    return (*UNMANAGED, host_settings.WIREGUARD_DEVICE) if node_services.has_wireguard(node, situation) else UNMANAGED


def files(node: Node, situation: Situation) -> list[File]:
    settings = "".join(f"{name} = {value}\n" for name, value in sysctls(node, situation).items())
    found = [File(paths.SYSCTL_FILE, units.HEADER + settings, 0o644)]
    if node.host.survey.network_manager and node_services.has_pod_network(node, situation):
        devices = ";".join(f"interface-name:{name}" for name in _unmanaged(node, situation))
        found.append(
            File(paths.NETWORK_MANAGER_FILE, f"{units.HEADER}[keyfile]\nunmanaged-devices+={devices}\n", 0o644)
        )
    routed = situation.cluster["network"]["backend"] == "host-gw" and node_services.has_pod_network(node, situation)
    if node.host.survey.networkd and routed:
        found.append(File(paths.NETWORKD_FILE, f"{units.HEADER}[Network]\nManageForeignRoutes=no\n", 0o644))
    return found


def manages_firewall(node: Node, situation: Situation) -> bool:
    variables = node.host.settings.variables
    by_default = situation.cluster.get(OPEN_FIREWALL, False) and not variables.leave_firewall
    return bool(node.host.survey.firewall and (variables.manage_firewall or by_default))


def _only_for_nodes(node: Node, situation: Situation, ports: list[str]) -> list[str]:
    """In a cluster that 0.2.0 built, every port stays open to all."""
    if not (manages_firewall(node, situation) and situation.cluster.get(OPEN_FIREWALL)):
        return []
    public = (f"{situation.cluster['https-listen-port']}/tcp", f"{paths.ETCD_METRICS_PORT}/tcp")
    return [port for port in ports if port not in public]


def _interfaces(node: Node) -> list[str]:
    return sorted({node.interface, *(addresses.interface_of(node.host, address) for address in node.ips)})


def inner_ports(node: Node, situation: Situation, ports: list[str]) -> list[File]:
    """The file by which the host, and then slipway-sync, opens these ports to each node."""
    inner = _only_for_nodes(node, situation, ports)
    servers = sorted({address for server in situation.servers for address in server.ips})
    own, interfaces, vrrp = vip.own_address(node.host), _interfaces(node), []
    if own and manages_firewall(node, situation):
        interfaces = sorted({*interfaces, own.interface})
        vrrp = [peer for peer in situation.cluster[VIP_KEY]["peers"] if peer != own.address]
    settings = InnerPorts(node.host.survey.firewall, inner, interfaces, servers, vrrp)
    return [common.json_file(node.layout.inner_ports, settings)] if inner or vrrp else []


def firewall(node: Node, situation: Situation, ports: list[str]) -> Firewall | None:
    host, cluster = node.host, situation.cluster
    # Emptying slipway_firewall_ports must still close its ports, even if nothing else manages the firewall.
    closing = host.record.firewall_ports and not host.settings.variables.firewall_ports
    if not (manages_firewall(node, situation) or (host.survey.firewall and closing)):
        return None
    own, inner = _interfaces(node), _only_for_nodes(node, situation, ports)
    return Firewall(
        kind=host.survey.firewall,
        ports=[port for port in ports if port not in inner],
        interfaces=own,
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
