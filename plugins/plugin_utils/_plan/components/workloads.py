"""API objects for the programs that Slipway runs as pods in kube-system."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import permissions

NAMESPACE = "kube-system"


def namespaced(version: str, kind: str, name: str, **body: Any) -> dict[str, Any]:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}, **body}


def account(name: str, rules: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        namespaced("v1", "ServiceAccount", name),
        permissions.role(f"slipway:{name}", rules),
        permissions.binding(f"slipway:{name}", f"slipway:{name}", [subject(name)]),
    ]


def subject(name: str) -> dict[str, str]:
    return {"kind": "ServiceAccount", "name": name, "namespace": NAMESPACE}


def deployment(name: str, selector: Mapping[str, str], pod: Mapping[str, Any]) -> dict[str, Any]:
    """Its pods keep apart where they can, and a new one is ready before an old one stops."""
    apart = {"labelSelector": {"matchLabels": selector}, "topologyKey": "kubernetes.io/hostname"}
    placement = {
        "serviceAccountName": name,
        "priorityClassName": "system-cluster-critical",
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
