"""Frees a rollout of one of Slipway's own Deployments that waits for a pod on a node that is off."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._base.outcome import Outcome
from .api import Api

UNREACHABLE = "node.kubernetes.io/unreachable"
Object = Mapping[str, Any]


def replace_unreachable_pods(
    api: Api, pods: Sequence[Object], cluster_nodes: Sequence[Object], outcome: Outcome
) -> None:
    """Deletes the pods on unreachable nodes, which Kubernetes would evict only after five minutes.

    The scheduler still picks a node that has just gone off, and each restart of the controller manager makes that
    time longer. The taint is the sign that the pod's replacement goes elsewhere.
    """
    unreachable = {
        node["metadata"]["name"]
        for node in cluster_nodes
        for taint in node["spec"].get("taints", ())
        if (taint["key"], taint["effect"]) == (UNREACHABLE, "NoSchedule")
    }
    for pod in pods:
        metadata, node = pod["metadata"], pod["spec"].get("nodeName")
        if node in unreachable and not metadata.get("deletionTimestamp") and not _tolerates_unreachable(pod):
            api.delete("/api/v1/namespaces/{namespace}/pods/{name}".format(**metadata))
            outcome.change(f"replace the pod {metadata['name']}, as {node} is unreachable")


def _tolerates_unreachable(pod: Object) -> bool:
    """Its replacement could go to the same node, again and again."""
    return any(
        each.get("key") in (None, UNREACHABLE) and each.get("effect") in (None, "NoSchedule")
        for each in pod["spec"].get("tolerations", ())
    )
