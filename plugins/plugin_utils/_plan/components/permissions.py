"""Who may do what in a new cluster, beyond Kubernetes' own roles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....module_utils._base.paths import CLUSTER_MAP, RUN_TOKEN_GROUP, STANDING_TOKEN_GROUP
from .certificates import KUBELET_CLIENT

RBAC = "rbac.authorization.k8s.io"
NODES = "system:nodes"
_REQUESTS = "system:certificates.k8s.io:certificatesigningrequests"


def rule(resources: Sequence[str], verbs: Sequence[str], group: str = "", names: Sequence[str] = ()) -> dict[str, Any]:
    return {
        "apiGroups": [group],
        "resources": list(resources),
        "verbs": list(verbs),
        **({"resourceNames": list(names)} if names else {}),
    }


def role(name: str, rules: Sequence[dict[str, Any]], namespace: str = "") -> dict[str, Any]:
    return {**_head("Role", name, namespace), "rules": list(rules)}


def binding(name: str, role_name: str, subjects: Sequence[dict[str, str]], namespace: str = "") -> dict[str, Any]:
    reference = {"apiGroup": RBAC, "kind": "Role" if namespace else "ClusterRole", "name": role_name}
    return {**_head("RoleBinding", name, namespace), "roleRef": reference, "subjects": list(subjects)}


def _head(kind: str, name: str, namespace: str) -> dict[str, Any]:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": f"{RBAC}/v1", "kind": kind if namespace else f"Cluster{kind}", "metadata": metadata}


def _subjects(kind: str, *names: str) -> list[dict[str, str]]:
    return [{"apiGroup": RBAC, "kind": kind, "name": name} for name in names]


def administrators(groups: Sequence[str]) -> dict[str, Any]:
    return binding("slipway:admins", "cluster-admin", _subjects("Group", *groups))


def objects() -> list[dict[str, Any]]:
    record = rule(["configmaps"], ["get", "list", "watch"], names=[CLUSTER_MAP])
    return [
        binding("slipway:kubelet-api", "system:kubelet-api-admin", _subjects("User", KUBELET_CLIENT)),
        binding(
            "slipway:bootstrap", "system:node-bootstrapper", _subjects("Group", RUN_TOKEN_GROUP, STANDING_TOKEN_GROUP)
        ),
        # A standing token is left out: it could claim any node's name. The servers' upkeep decides its requests.
        binding("slipway:approve-run", f"{_REQUESTS}:nodeclient", _subjects("Group", RUN_TOKEN_GROUP)),
        binding("slipway:approve-renewal", f"{_REQUESTS}:selfnodeclient", _subjects("Group", NODES)),
        binding("slipway:node-proxier", "system:node-proxier", _subjects("Group", NODES)),
        role("slipway:find-node", [rule(["nodes"], ["get"])]),
        binding("slipway:find-node", "slipway:find-node", _subjects("Group", STANDING_TOKEN_GROUP)),
        role("slipway:read-cluster", [record], "kube-system"),
        binding(
            "slipway:read-cluster",
            "slipway:read-cluster",
            _subjects("Group", NODES, STANDING_TOKEN_GROUP),
            "kube-system",
        ),
        role("slipway:cluster-info", [rule(["configmaps"], ["get"], names=["cluster-info"])], "kube-public"),
        binding("slipway:cluster-info", "slipway:cluster-info", _subjects("User", "system:anonymous"), "kube-public"),
    ]
