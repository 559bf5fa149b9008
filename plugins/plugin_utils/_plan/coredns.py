"""CoreDNS, as API objects."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._dns import OWNER_LABEL
from ...module_utils._layout import CONTROL_PLANE_LABEL
from . import permissions, releases

NAMESPACE = "kube-system"
SELECTOR = {"k8s-app": "kube-dns"}
PORTS = (("dns", 53, "UDP"), ("dns-tcp", 53, "TCP"), ("metrics", 9153, "TCP"))
COREFILE = """\
.:53 {{
    errors
    health {{
        lameduck 5s
    }}
    ready
    prometheus :9153
    kubernetes {domain} in-addr.arpa ip6.arpa {{
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }}
    forward . /etc/resolv.conf
    cache 30
    loop
    reload
    loadbalance
}}
"""


def objects(cluster: Mapping[str, Any]) -> list[dict[str, Any]]:
    rules = [
        permissions.rule(["endpoints", "services", "pods", "namespaces"], ["list", "watch"]),
        permissions.rule(["endpointslices"], ["list", "watch"], "discovery.k8s.io"),
    ]
    account = {"kind": "ServiceAccount", "name": "coredns", "namespace": NAMESPACE}
    service = {
        "selector": SELECTOR,
        "clusterIP": cluster["cluster-dns"][0],
        "ports": [{"name": name, "port": port, "protocol": protocol} for name, port, protocol in PORTS],
    }
    deployment = {
        "selector": {"matchLabels": SELECTOR},
        "strategy": {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
        "template": {"metadata": {"labels": SELECTOR}, "spec": _pod(cluster)},
    }
    items = [
        _object("v1", "ServiceAccount", "coredns"),
        permissions.role("slipway:coredns", rules),
        permissions.binding("slipway:coredns", "slipway:coredns", [account]),
        _object("v1", "ConfigMap", "coredns", data={"Corefile": COREFILE.format(domain=cluster["cluster-domain"])}),
        _object("v1", "Service", "kube-dns", spec=service),
        _object("apps/v1", "Deployment", "coredns", spec=deployment),
    ]
    return [
        {**item, "metadata": {**item["metadata"], "labels": {**SELECTOR, OWNER_LABEL: "slipway"}}} for item in items
    ]


def _object(version: str, kind: str, name: str, **body: Any) -> dict[str, Any]:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}, **body}


def _pod(cluster: Mapping[str, Any]) -> dict[str, Any]:
    apart = {"labelSelector": {"matchLabels": SELECTOR}, "topologyKey": "kubernetes.io/hostname"}
    container = {
        "name": "coredns",
        "image": releases.dns_image(cluster["versions"]["kubernetes"], cluster["system-default-registry"]),
        "args": ["-conf", "/etc/coredns/Corefile"],
        "ports": [{"name": name, "containerPort": port, "protocol": protocol} for name, port, protocol in PORTS],
        "resources": {"requests": {"cpu": "100m", "memory": "70Mi"}, "limits": {"memory": "256Mi"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/coredns", "readOnly": True}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8181}, "periodSeconds": 2},
        "livenessProbe": {"httpGet": {"path": "/health", "port": 8080}, "initialDelaySeconds": 60, "timeoutSeconds": 5},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "runAsUser": 65532,
            "capabilities": {"add": ["NET_BIND_SERVICE"], "drop": ["ALL"]},
        },
    }
    return {
        "serviceAccountName": "coredns",
        "priorityClassName": "system-cluster-critical",
        "dnsPolicy": "Default",
        "securityContext": {"sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "53"}]},
        "tolerations": [{"key": key, "operator": "Exists"} for key in ("CriticalAddonsOnly", CONTROL_PLANE_LABEL)],
        "affinity": {
            "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]
            }
        },
        "containers": [container],
        "volumes": [{"name": "config", "configMap": {"name": "coredns"}}],
    }
