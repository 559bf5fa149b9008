"""What the DNS providers have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ipaddress import ip_address, ip_network
from typing import Any

from ....module_utils._base.paths import CONTROL_PLANE_LABEL
from ..._options.dns import Dns
from . import permissions

NAMESPACE = "kube-system"
SELECTOR = {"k8s-app": "kube-dns"}
PORTS = (("dns", 53, "UDP"), ("dns-tcp", 53, "TCP"))
READ_SERVICES = (
    permissions.rule(["endpoints", "services", "pods", "namespaces"], ["list", "watch"]),
    permissions.rule(["endpointslices"], ["list", "watch"], "discovery.k8s.io"),
)
Ports = Sequence[tuple[str, int, str]]


def namespaced(version: str, kind: str, name: str, **body: Any) -> dict[str, Any]:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}, **body}


def account(name: str, rules: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    subject = {"kind": "ServiceAccount", "name": name, "namespace": NAMESPACE}
    return [
        namespaced("v1", "ServiceAccount", name),
        permissions.role(f"slipway:{name}", rules),
        permissions.binding(f"slipway:{name}", f"slipway:{name}", [subject]),
    ]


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
    return namespaced("v1", "Service", "kube-dns", spec=spec)


def container_ports(ports: Ports) -> list[dict[str, Any]]:
    return [{"name": name, "containerPort": port, "protocol": protocol} for name, port, protocol in ports]


def deployment(
    name: str, dns: Dns, pod: Mapping[str, Any], selector: Mapping[str, str] | None = None
) -> dict[str, Any]:
    selector = SELECTOR if selector is None else selector
    apart = {"labelSelector": {"matchLabels": selector}, "topologyKey": "kubernetes.io/hostname"}
    always = [{"key": key, "operator": "Exists"} for key in ("CriticalAddonsOnly", CONTROL_PLANE_LABEL)]
    placement = {
        "serviceAccountName": name,
        "priorityClassName": "system-cluster-critical",
        "dnsPolicy": "Default",
        "tolerations": [*always, *map(_toleration, dns.tolerations)],
        **({"nodeSelector": dns.node_selector} if dns.node_selector else {}),
        "affinity": {
            "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]
            }
        },
    }
    spec = {
        "selector": {"matchLabels": selector},
        "strategy": {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
        "template": {"metadata": {"labels": selector}, "spec": {**placement, **pod}},
    }
    return namespaced("apps/v1", "Deployment", name, spec=spec)


def _toleration(taint: str) -> dict[str, str]:
    pair, __, effect = taint.rpartition(":")
    key, __, value = pair.partition("=")
    return {"key": key, "effect": effect, **({"value": value} if value else {"operator": "Exists"})}
