"""CoreDNS, as API objects."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

from ..._options.dns import Dns
from . import dns_parts, workloads

PORTS = (*dns_parts.PORTS, ("metrics", 9153, "TCP"))
CLUSTER_ZONE = """\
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
    forward . {servers}
    cache 30
    loop
    reload
    loadbalance
}}
"""
STUB_ZONE = """\
{domain}:53 {{
    errors
    cache 30
    forward . {servers}
}}
"""


def corefile(dns: Dns, domain: str) -> str:
    text = CLUSTER_ZONE.format(domain=domain, servers=" ".join(dns.upstream_servers) or "/etc/resolv.conf")
    stubs = sorted(dns.stub_domains.items())
    return text + "".join(STUB_ZONE.format(domain=stub, servers=" ".join(servers)) for stub, servers in stubs)


def objects(cluster: Mapping[str, Any], dns: Dns, images: Mapping[str, str], nodes: int) -> list[dict[str, Any]]:
    text = corefile(dns, cluster["cluster-domain"])
    deployment = dns_parts.deployment("coredns", dns, _pod(images["coredns"]))
    deployment["spec"]["replicas"] = dns.scaling.replicas(nodes)
    if dns.upstream_servers or dns.stub_domains:
        # New pods make a change hold when the run ends. Left to reload, it would take up to two minutes.
        digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        deployment["spec"]["template"]["metadata"]["annotations"] = {"slipway/corefile": digest}
    return [
        *workloads.account("coredns", dns_parts.READ_SERVICES),
        workloads.namespaced("v1", "ConfigMap", "coredns", data={"Corefile": text}),
        dns_parts.service(cluster, PORTS),
        deployment,
    ]


def _pod(image: str) -> dict[str, Any]:
    container = {
        "name": "coredns",
        "image": image,
        "args": ["-conf", "/etc/coredns/Corefile"],
        "ports": dns_parts.container_ports(PORTS),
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
        "securityContext": {"sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "53"}]},
        "containers": [container],
        "volumes": [{"name": "config", "configMap": {"name": "coredns"}}],
    }
