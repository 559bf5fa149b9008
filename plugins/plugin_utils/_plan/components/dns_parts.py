"""What the DNS providers have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ipaddress import ip_address, ip_network
from typing import Any

from ....module_utils._base.paths import CONTROL_PLANE_LABEL
from ..._options.dns import Dns
from . import permissions, workloads

SELECTOR = {"k8s-app": "kube-dns"}
PORTS = (("dns", 53, "UDP"), ("dns-tcp", 53, "TCP"))
READ_SERVICES = (
    permissions.rule(["endpoints", "services", "pods", "namespaces"], ["list", "watch"]),
    permissions.rule(["endpointslices"], ["list", "watch"], "discovery.k8s.io"),
)
Ports = Sequence[tuple[str, int, str]]


def service(cluster: Mapping[str, Any], ports: Ports) -> dict[str, Any]:
    """It has one address in each Service range. Further entries of cluster-dns are other servers."""
    inside = (
        next((address for address in cluster["cluster-dns"] if ip_address(address) in ip_network(cidr)), "")
        for cidr in cluster["service-cidr"]
    )
    addresses = list(filter(None, inside)) or cluster["cluster-dns"][:1]
    spec = {
        "selector": SELECTOR,
        "clusterIP": addresses[0],
        **({"clusterIPs": addresses, "ipFamilyPolicy": "RequireDualStack"} if len(addresses) > 1 else {}),
        "ports": [{"name": name, "port": port, "protocol": protocol} for name, port, protocol in ports],
    }
    return workloads.namespaced("v1", "Service", "kube-dns", spec=spec)


def container_ports(ports: Ports) -> list[dict[str, Any]]:
    return [{"name": name, "containerPort": port, "protocol": protocol} for name, port, protocol in ports]


def deployment(
    name: str, dns: Dns, pod: Mapping[str, Any], selector: Mapping[str, str] | None = None
) -> dict[str, Any]:
    always = [{"key": key, "operator": "Exists"} for key in ("CriticalAddonsOnly", CONTROL_PLANE_LABEL)]
    placement = {
        "dnsPolicy": "Default",
        "tolerations": [*always, *map(_toleration, dns.tolerations)],
        **({"nodeSelector": dns.node_selector} if dns.node_selector else {}),
    }
    return workloads.deployment(name, SELECTOR if selector is None else selector, {**placement, **pod})


def _toleration(taint: str) -> dict[str, str]:
    pair, __, effect = taint.rpartition(":")
    key, __, value = pair.partition("=")
    return {"key": key, "effect": effect, **({"value": value} if value else {"operator": "Exists"})}
