"""The objects that let each node read its own rules and write its own report."""

from __future__ import annotations

from typing import Any

from .._model.packaged import LABEL, NETWORK_POLICY
from .config_maps import NAMESPACE, REPORT, RULES, name
from .objects import Node

RBAC = "rbac.authorization.k8s.io"
READ_POLICIES = "slipway:read-network-policies"
NAMESPACE_PATH = f"/api/v1/namespaces/{NAMESPACE}"
Objects = dict[str, dict[str, Any]]


def _grant(role: str, rules: list[dict[str, Any]], subject: dict[str, str], owners: list[dict[str, str]]) -> Objects:
    kind, base = ("Role", f"namespaces/{NAMESPACE}/roles") if owners else ("ClusterRole", "clusterroles")
    metadata = {"name": role, "labels": {LABEL: NETWORK_POLICY}, "ownerReferences": owners}
    head = {"apiVersion": f"{RBAC}/v1", "metadata": metadata}
    bound = {"roleRef": {"apiGroup": RBAC, "kind": kind, "name": role}, "subjects": [{"apiGroup": RBAC, **subject}]}
    return {
        f"/apis/{RBAC}/v1/{base}/{role}": {**head, "kind": kind, "rules": rules},
        f"/apis/{RBAC}/v1/{base[:-1]}bindings/{role}": {**head, "kind": f"{kind}Binding", **bound},
    }


def owned_by(node: Node) -> list[dict[str, str]]:
    """Kubernetes then deletes the object along with the Node."""
    return [{"apiVersion": "v1", "kind": "Node", "name": node.name, "uid": node.uid}]


def of_cluster() -> Objects:
    """By path. Nodes list policies, so that a pod made just after its policy is not taken for one without."""
    rule = {"apiGroups": ["networking.k8s.io"], "resources": ["networkpolicies"], "verbs": ["list"]}
    metadata = {"name": NAMESPACE, "labels": {LABEL: NETWORK_POLICY}}
    return {
        NAMESPACE_PATH: {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata},
        **_grant(READ_POLICIES, [rule], {"kind": "Group", "name": "system:nodes"}, []),
    }


def of_node(node: Node) -> Objects:
    rules = [
        {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": [name(kind, node.name)], "verbs": verbs}
        for kind, verbs in ((RULES, ["list", "watch"]), (REPORT, ["list", "watch", "patch"]))
    ]
    return _grant(name("node", node.name), rules, {"kind": "User", "name": f"system:node:{node.name}"}, owned_by(node))
