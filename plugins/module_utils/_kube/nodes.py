"""Node objects: their labels, taints and addresses, and the addresses that each may ask a certificate for."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .._base import paths
from .._base.outcome import Outcome
from .._model.cluster import NodeSummary
from .._model.node_steps import WantedNode
from . import cloud, pod_ranges
from .api import Api

# Lists the labels and taints that Slipway set, so that it removes no others.
MANAGED = "slipway.k8s/managed"
# Its value is the operation that set the cordon.
CORDONED = "slipway.k8s/cordoned-by"
NO_NETWORK = "flannel-backend is none and no pod network is installed yet, so nodes stay NotReady. Install one."


def summary(node: Mapping[str, Any]) -> NodeSummary:
    status = node.get("status", {})
    ready: Mapping[str, str] = next((item for item in status.get("conditions", []) if item["type"] == "Ready"), {})
    return NodeSummary(
        ready=ready.get("status") == "True",
        why=ready.get("message", "its kubelet has not reported yet"),
        version=status.get("nodeInfo", {}).get("kubeletVersion", ""),
        boot_id=status.get("nodeInfo", {}).get("bootID", ""),
        address=next((item["address"] for item in status.get("addresses", []) if item["type"] == "InternalIP"), ""),
        control_plane=paths.CONTROL_PLANE_LABEL in node["metadata"].get("labels", {}),
        cordoned=node.get("spec", {}).get("unschedulable", False),
        cordoned_by=node["metadata"].get("annotations", {}).get(CORDONED, ""),
        unregistered="kubernetes.io/hostname" not in node["metadata"].get("labels", {}),
        conditions=[
            each["type"]
            for each in status.get("conditions", [])
            if each["type"] != "Ready" and each["status"] == "True"
        ],
        tunnel_address=next(
            (each.partition("/")[0] for each in node.get("spec", {}).get("podCIDRs", ()) if "." in each), ""
        ),
        initialised=cloud.handed_over(node) and not cloud.uninitialised(node),
    )


def pins(api: Api) -> dict[str, dict[str, Any]]:
    return {name: json.loads(text) for name, text in (api.get(paths.NODE_PINS) or {}).get("data", {}).items()}


def set_pins(api: Api, changes: Mapping[str, Mapping[str, Any] | None]) -> None:
    data = {name: None if pin is None else json.dumps(pin, sort_keys=True) for name, pin in changes.items()}
    api.patch(paths.NODE_PINS, {"data": data})


def admit(api: Api, wanted: Sequence[WantedNode], outcome: Outcome, check_mode: bool) -> None:
    """Creates the Node with its taints before its kubelet starts, so that no pod is scheduled there too early."""
    known = pins(api)
    changes = {node.name: node.pin for node in wanted if known.get(node.name) != node.pin}
    for name in changes:
        outcome.change(f"record the addresses of {name}")
    if changes and not check_mode:
        set_pins(api, changes)
    existing = {node["metadata"]["name"]: node for node in api.items("/api/v1/nodes")}
    kept = pod_ranges.to_keep(api, wanted, existing)
    # Those that keep their ranges come first, or the controller manager might give these to the others.
    for node in sorted(wanted, key=lambda node: node.name not in kept):
        found = existing.get(node.name)
        if found is None:
            outcome.change(f"create Node {node.name}")
            if check_mode:
                continue
            blank = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": node.name}}
            patch = marks_patch(blank, node)
            new = {**blank, **patch, "metadata": {**patch["metadata"], "name": node.name}}
            if node.provider_id:
                # A kubelet sets this only on a Node that it creates itself.
                new["spec"]["providerID"] = node.provider_id
            if node.name in kept:
                new["spec"].update(podCIDR=kept[node.name][0], podCIDRs=kept[node.name])
            new.update({"status": node.status} if node.status else {})
            found = api.create("/api/v1/nodes", cloud.as_registered(new, node.cloud) if node.cloud else new)
        elif not node.cloud and cloud.handed_over(found):
            found = cloud.take_back(api, found, outcome, check_mode)
        mark(api, found, node, outcome, check_mode)
        publish_addresses(api, found, node, outcome, check_mode)


def mark(api: Api, found: Mapping[str, Any], wanted: WantedNode, outcome: Outcome, check_mode: bool) -> None:
    patch = marks_patch(found, wanted)
    labels = {**found["metadata"].get("labels", {}), **patch["metadata"]["labels"]}
    before = _marks(found["metadata"].get("labels", {}), found.get("spec", {}).get("taints", []))
    after = _marks(labels, patch["spec"]["taints"])
    if (
        before == after
        and found["metadata"].get("annotations", {}).get(MANAGED) == patch["metadata"]["annotations"][MANAGED]
    ):
        return
    outcome.change(f"labels and taints of Node {wanted.name}", before, after)
    outcome.notices += _losses(found, patch, wanted.name)
    if not check_mode:
        # A patch replaces all taints. With resourceVersion it fails, rather than undo a controller's concurrent change.
        patch["metadata"]["resourceVersion"] = found["metadata"]["resourceVersion"]
        api.patch(f"/api/v1/nodes/{wanted.name}", patch)


def _losses(found: Mapping[str, Any], patch: Mapping[str, Any], name: str) -> list[str]:
    labels = {key for key, value in patch["metadata"]["labels"].items() if value is None}
    taints = set(map(_taint_id, found.get("spec", {}).get("taints", [])))
    lost = {
        "node-label": labels & set(found["metadata"].get("labels", {})),
        "node-taint": taints - set(map(_taint_id, patch["spec"]["taints"])),
    }
    return [
        f"The Node {name} loses {', '.join(sorted(keys))}, which {option} no longer has."
        for option, keys in lost.items()
        if keys
    ]


def marks_patch(found: Mapping[str, Any], wanted: WantedNode) -> dict[str, Any]:
    managed = json.loads(found["metadata"].get("annotations", {}).get(MANAGED, '{"labels": [], "taints": []}'))
    ours = {_taint_id(taint): taint for taint in wanted.taints}
    missing, taints = dict(ours), []
    for taint in found.get("spec", {}).get("taints", []):
        name = _taint_id(taint)
        if name in ours:
            missing.pop(name, None)
            taints.append(taint if taint.get("value", "") == ours[name].get("value", "") else ours[name])
        elif name not in managed["taints"]:
            taints.append(taint)
    note = json.dumps({"labels": sorted(wanted.labels), "taints": sorted(ours)})
    return {
        "metadata": {
            "labels": {**dict.fromkeys(managed["labels"]), **wanted.labels},
            "annotations": {MANAGED: note},
        },
        "spec": {"taints": [*taints, *missing.values()]},
    }


def publish_addresses(
    api: Api, found: Mapping[str, Any], wanted: WantedNode, outcome: Outcome, check_mode: bool
) -> bool:
    """Only for a node with addresses that its kubelet cannot know. That kubelet leaves the list alone."""
    if not wanted.addresses or found.get("status", {}).get("addresses") == wanted.addresses:
        return False
    outcome.change(f"addresses of Node {wanted.name}")
    if not check_mode:
        api.patch(f"/api/v1/nodes/{wanted.name}/status", {"status": {"addresses": wanted.addresses}})
    return True


def _taint_id(taint: Mapping[str, str]) -> str:
    return f"{taint['key']}:{taint['effect']}"


def _marks(labels: Mapping[str, str | None], taints: Sequence[Mapping[str, str]]) -> str:
    lines = [f"label {key}={value}\n" for key, value in labels.items() if value is not None]
    lines += [f"taint {taint['key']}={taint.get('value', '')}:{taint['effect']}\n" for taint in taints]
    return "".join(sorted(lines))
