"""metrics-server. Its APIService is not among these objects: the servers register it while it is ready."""

from __future__ import annotations

from typing import Any

from .....module_utils._base.paths import KUBELET_CA_MAP
from .....module_utils._model.packaged import METRICS_SERVER
from ...._formats.releases import DEFAULT_REGISTRY
from .. import permissions, workloads
from ..permissions import rule
from . import pods

IMAGE = "metrics-server/metrics-server:v0.8.1"
PORT = 10250
READ = ["get", "list", "watch"]
RULES = (rule(["nodes/metrics"], ["get"]), rule(["pods", "nodes"], READ))
ARGUMENTS = (
    "--cert-dir=/tmp",
    f"--secure-port={PORT}",
    "--kubelet-certificate-authority=/etc/kubelet-ca/ca.crt",
    "--kubelet-use-node-status-port",
    "--metric-resolution=15s",
)


def image(registry: str) -> str:
    return f"{registry or DEFAULT_REGISTRY}/{IMAGE}"


def _permissions() -> list[dict[str, Any]]:
    name, subjects = f"slipway:{METRICS_SERVER}", [workloads.subject(METRICS_SERVER)]
    reader = permissions.role("slipway:read-metrics", [rule(["pods", "nodes"], READ, "metrics.k8s.io")])
    reader["metadata"]["labels"] = {f"{permissions.RBAC}/aggregate-to-view": "true"}
    return [
        *workloads.account(METRICS_SERVER, RULES),
        permissions.binding(f"{name}:auth-delegator", "system:auth-delegator", subjects),
        permissions.binding(name, "extension-apiserver-authentication-reader", subjects, workloads.NAMESPACE),
        reader,
    ]


def objects(registry: str, external_addresses: bool) -> list[dict[str, Any]]:
    """`external_addresses` is flannel-external-ip: nodes may then be unable to reach each other's internal ones."""

    def probe(path: str) -> dict[str, Any]:
        return {"httpGet": {"path": path, "port": "https", "scheme": "HTTPS"}, "timeoutSeconds": 2}

    kinds = "ExternalIP,InternalIP" if external_addresses else "InternalIP,ExternalIP"
    container = {
        "image": image(registry),
        "args": [*ARGUMENTS, f"--kubelet-preferred-address-types={kinds},Hostname"],
        "ports": [{"name": "https", "containerPort": PORT}],
        "resources": {"requests": {"cpu": "100m", "memory": "70Mi"}},
        "readinessProbe": {**probe("/readyz"), "periodSeconds": 5},
        "livenessProbe": {**probe("/livez"), "initialDelaySeconds": 60},
        "volumeMounts": [
            {"name": "tmp", "mountPath": "/tmp"},
            {"name": "kubelet-ca", "mountPath": "/etc/kubelet-ca", "readOnly": True},
        ],
    }
    volumes = [{"name": "tmp", "emptyDir": {}}, {"name": "kubelet-ca", "configMap": {"name": KUBELET_CA_MAP}}]
    service = {
        "selector": pods.selector(METRICS_SERVER),
        "ports": [{"name": "https", "port": 443, "targetPort": "https"}],
    }
    return [
        *_permissions(),
        workloads.namespaced("v1", "Service", METRICS_SERVER, spec=service),
        pods.deployment(METRICS_SERVER, container, {"volumes": volumes}),
    ]
