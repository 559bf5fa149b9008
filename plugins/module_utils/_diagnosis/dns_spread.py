"""Whether DNS would outlive the loss of a node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._kube import nodes
from .._kube.dns_diagnosis import pod_problem

Object = Mapping[str, Any]


def serving(pods: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return [pod for pod in pods if not (pod["metadata"].get("deletionTimestamp") or pod_problem(pod))]


def _could_take(node: Object, pod: Object) -> bool:
    tolerated = {each.get("key") for each in pod["spec"].get("tolerations", ())}
    taints = [each for each in node["spec"].get("taints", ()) if each["effect"] != "PreferNoSchedule"]
    selected = pod["spec"].get("nodeSelector", {}).items() <= node["metadata"].get("labels", {}).items()
    return nodes.summary(node).ready and selected and all({None, each["key"]} & tolerated for each in taints)


def crowded_node(pods: Sequence[dict[str, Any]], cluster_nodes: Sequence[Object]) -> str:
    """The node that has all of several DNS pods, although another could take one."""
    ready = serving(pods)
    places = {pod["spec"]["nodeName"] for pod in ready}
    if len(ready) < 2 or len(places) > 1:
        return ""
    others = (node for node in cluster_nodes if node["metadata"]["name"] not in places)
    return str(places.pop()) if any(_could_take(node, ready[0]) for node in list(others)) else ""
