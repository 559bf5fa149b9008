"""kube-dns and its autoscaler, as API objects."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..._options.dns import Dns
from . import dns_parts, permissions, workloads

AUTOSCALER = "kube-dns-autoscaler"
# dnsmasq has port 53, and hands the cluster's zones to kubedns at this one.
KUBEDNS_PORT = 10053
SIDECAR_PORT = 10054
CORES_PER_REPLICA = 128
CONFIG = "/etc/kube-dns"
_UNPRIVILEGED = {"allowPrivilegeEscalation": False, "readOnlyRootFilesystem": True, "runAsUser": 65534}


def objects(cluster: Mapping[str, Any], dns: Dns, images: Mapping[str, str], nodes: int) -> list[dict[str, Any]]:
    """The Deployment has no `replicas`, which is the autoscaler's field."""
    forwarding = {"upstreamNameservers": dns.upstream_servers, "stubDomains": dns.stub_domains}
    data = {key: json.dumps(value, sort_keys=True) for key, value in forwarding.items() if value}
    pod = {
        "containers": _containers(cluster["cluster-domain"], images),
        "volumes": [{"name": "config", "configMap": {"name": "kube-dns"}}],
    }
    return [
        *workloads.account("kube-dns", dns_parts.READ_SERVICES),
        workloads.namespaced("v1", "ConfigMap", "kube-dns", **({"data": data} if data else {})),
        dns_parts.service(cluster, dns_parts.PORTS),
        dns_parts.deployment("kube-dns", dns, pod),
        *_autoscaler(dns, images["autoscaler"]),
    ]


def _containers(domain: str, images: Mapping[str, str]) -> list[dict[str, Any]]:
    def alive(path: str) -> dict[str, Any]:
        return {"httpGet": {"path": path, "port": SIDECAR_PORT}, "initialDelaySeconds": 60, "timeoutSeconds": 5}

    mounts = [{"name": "config", "mountPath": CONFIG, "readOnly": True}]
    zones = [f"--server=/{zone}/127.0.0.1#{KUBEDNS_PORT}" for zone in (domain, "in-addr.arpa", "ip6.arpa")]
    dnsmasq = ["-k", "--cache-size=1000", "--no-negcache", "--dns-loop-detect", "--log-facility=-", *zones]
    probes = {"kubedns": KUBEDNS_PORT, "dnsmasq": 53}
    return [
        {
            "name": "kubedns",
            "image": images["kubedns"],
            "args": [f"--domain={domain}.", f"--dns-port={KUBEDNS_PORT}", f"--config-dir={CONFIG}"],
            "env": [{"name": "PROMETHEUS_PORT", "value": "10055"}],
            "resources": {"requests": {"cpu": "100m", "memory": "70Mi"}, "limits": {"memory": "170Mi"}},
            "readinessProbe": {"httpGet": {"path": "/readiness", "port": 8081}, "timeoutSeconds": 5},
            "livenessProbe": alive("/healthcheck/kubedns"),
            "volumeMounts": mounts,
            "securityContext": _UNPRIVILEGED,
        },
        {
            "name": "dnsmasq",
            "image": images["dnsmasq"],
            "args": [f"-configDir={CONFIG}", "-restartDnsmasq=true", "--", *dnsmasq],
            "ports": dns_parts.container_ports(dns_parts.PORTS),
            "resources": {"requests": {"cpu": "150m", "memory": "20Mi"}},
            "livenessProbe": alive("/healthcheck/dnsmasq"),
            "volumeMounts": mounts,
            "securityContext": {"capabilities": {"add": ["NET_BIND_SERVICE", "SETGID"], "drop": ["ALL"]}},
        },
        {
            "name": "sidecar",
            "image": images["sidecar"],
            "args": [
                f"--probe={name},127.0.0.1:{port},kubernetes.default.svc.{domain},5,SRV"
                for name, port in probes.items()
            ],
            "ports": dns_parts.container_ports([("metrics", SIDECAR_PORT, "TCP")]),
            "resources": {"requests": {"cpu": "10m", "memory": "20Mi"}},
            "livenessProbe": alive("/metrics"),
            "securityContext": _UNPRIVILEGED,
        },
    ]


def _autoscaler(dns: Dns, image: str) -> list[dict[str, Any]]:
    scaling = dns.scaling
    linear = {
        "coresPerReplica": scaling.cores_per_replica or CORES_PER_REPLICA,
        "nodesPerReplica": scaling.nodes_per_replica,
        "min": scaling.min,
        **({"max": scaling.max} if scaling.max else {}),
        "preventSinglePointFailure": True,
    }
    rules = [
        permissions.rule(["nodes"], ["list", "watch"]),
        permissions.rule(["configmaps"], ["get"], names=[AUTOSCALER]),
        permissions.rule(["deployments/scale"], ["get", "update"], "apps", ["kube-dns"]),
    ]
    arguments = [f"--namespace={workloads.NAMESPACE}", f"--configmap={AUTOSCALER}", "--target=Deployment/kube-dns"]
    # Otherwise it logs to files, and exits when the read-only root refuses them.
    arguments.append("--logtostderr=true")
    container = {
        "name": "autoscaler",
        "image": image,
        "command": ["/cluster-proportional-autoscaler", *arguments],
        "resources": {"requests": {"cpu": "20m", "memory": "10Mi"}},
        "securityContext": _UNPRIVILEGED,
    }
    return [
        *workloads.account(AUTOSCALER, rules),
        # The autoscaler reads its --default-params only once, so the figures are in its ConfigMap.
        workloads.namespaced("v1", "ConfigMap", AUTOSCALER, data={"linear": json.dumps(linear)}),
        dns_parts.deployment(AUTOSCALER, dns, {"containers": [container]}, {"k8s-app": AUTOSCALER}),
    ]
