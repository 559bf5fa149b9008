"""What the pods of Traefik and metrics-server have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .....module_utils._base.paths import CONTROL_PLANE_LABEL
from .....module_utils._model.packaged import LABEL
from .. import workloads

# k3s's. The last is for inventories that still taint their servers by the older name.
TOLERATIONS = [
    {"key": "CriticalAddonsOnly", "operator": "Exists"},
    {"key": CONTROL_PLANE_LABEL, "operator": "Exists", "effect": "NoSchedule"},
    {"key": "node-role.kubernetes.io/master", "operator": "Exists", "effect": "NoSchedule"},
]
RESTRICTED = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "runAsNonRoot": True,
    "runAsUser": 65532,
    "runAsGroup": 65532,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def selector(name: str) -> dict[str, str]:
    """Users' NetworkPolicies know these pods by the first label."""
    return {"app.kubernetes.io/name": name, LABEL: name}


def deployment(name: str, container: Mapping[str, Any], pod: Mapping[str, Any]) -> dict[str, Any]:
    containers = [{"name": name, "imagePullPolicy": "IfNotPresent", "securityContext": RESTRICTED, **container}]
    return workloads.deployment(name, selector(name), {"tolerations": TOLERATIONS, "containers": containers, **pod})
