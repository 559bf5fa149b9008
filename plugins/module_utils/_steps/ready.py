"""Waits until nodes can run pods."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._base import files, paths, systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.waiting import wait_for
from .._cluster import admission
from .._diagnosis import links
from .._kube import cloud, nodes
from .._kube.access import admin_api, api_of, patiently
from .._kube.api import Api, ApiError
from .._kube.nodes import NO_NETWORK
from .._model.node_steps import WaitForNodes, WaitForOwnNode, WantedNode

OVERLAY_SECONDS = 15


def nodes_ready(spec: WaitForNodes, check_mode: bool) -> Outcome:
    """Seen from a server, which also proves that it reaches each kubelet and trusts its certificate."""
    api, outcome = admin_api(spec.access), Outcome()
    waiting = {node.name: node for node in spec.nodes if node.host not in spec.absent}

    def problem() -> str:
        existing = {node["metadata"]["name"]: node for node in api.items("/api/v1/nodes")}
        problems = []
        for name, wanted in list(waiting.items()):
            found = existing.get(name)
            if found and wanted.cloud and not cloud.handed_over(found):
                found = cloud.hand_over(api, found, wanted.cloud, outcome)
            if found:
                nodes.publish_addresses(api, found, wanted, outcome, False)
            trouble = _unready(found, wanted, outcome) or _kubelet_problem(api, name)
            if trouble:
                problems.append(f"{wanted.host}: {trouble}")
            else:
                del waiting[name]
        return "; ".join(problems)

    try:
        wait_for("the nodes to be Ready", problem, spec.timeout, pause=0.5)
    except SlipwayError as error:
        # Remove the cloud taint from nodes that accepted pods before, so that they still do.
        for name in [name for name, wanted in waiting.items() if wanted.cloud]:
            with contextlib.suppress(SlipwayError):
                if (node := api.get(f"/api/v1/nodes/{name}")) and cloud.was_live(node) and cloud.uninitialised(node):
                    cloud.take_back(api, node, outcome, False)
        advice = "" if cloud.WAITING in str(error) else " See `journalctl -u slipway-kubelet` there."
        raise SlipwayError(f"{error}{advice}") from None
    if spec.token:
        admission.revoke(api, spec.token)
    failed = {node.name for node in spec.nodes if node.host in spec.absent}
    if joining := set(spec.joining) - failed:
        _check_overlay(api, spec.access.node_name, joining, spec.network)
    if spec.network_follows and NO_NETWORK in outcome.notices:
        outcome.notices.remove(NO_NETWORK)
    return outcome


def own_node_ready(spec: WaitForOwnNode, check_mode: bool) -> Outcome:
    """For an agent that joined by token: there is no server to ask, so it uses its own identity."""
    wanted, outcome = spec.node, Outcome()
    api = api_of(spec.access)
    path = f"/api/v1/nodes/{wanted.name}"

    def problem() -> str:
        trouble = _unready(api.get(path), wanted, outcome)
        return trouble or ("" if os.path.exists(paths.KUBELET_SERVING) else "its serving certificate is not approved")

    if not check_mode:
        try:
            wait_for("this node to be Ready", problem, spec.timeout, pause=0.5)
        except SlipwayError as error:
            raise SlipwayError(f"{error} The kubelet's log:\n{systemd.last_lines('slipway-kubelet.service')}") from None
        files.remove(Layout(spec.access.data_dir).join_token)
        if spec.network:
            _check_overlay(api, wanted.name, {wanted.name}, spec.network)

    def label() -> None:
        found = api.get(path)
        if found:
            nodes.mark(api, found, replace(wanted, taints=[]), outcome, check_mode)

    patiently("this node's labels", label, spec.timeout)
    return outcome


def _check_overlay(api: Api, own: str, joining: set[str], network: Mapping[str, Any]) -> None:
    """If this node is the only one that is new, it calls a server."""
    listed = patiently("the API", lambda: api.items("/api/v1/nodes"), OVERLAY_SECONDS)
    others = {each["metadata"]["name"]: nodes.summary(each) for each in listed if each["metadata"]["name"] != own}
    chosen = joining - {own} or {name for name, node in others.items() if node.control_plane and node.ready}
    targets = {name: node.tunnel_address for name, node in others.items() if name in chosen and node.tunnel_address}
    links.insist_on_overlay(own, targets, network, OVERLAY_SECONDS)


def _unready(found: Mapping[str, Any] | None, wanted: WantedNode, outcome: Outcome) -> str:
    if found is None:
        return "its Node does not exist"
    summary = nodes.summary(found)
    # A machine that replaces another inherits its Node, and for a while its Ready.
    if summary.boot_id != wanted.boot_id:
        return "its kubelet has not reported yet"
    if summary.unregistered:
        return "its kubelet has not registered yet"
    if wanted.cloud and cloud.uninitialised(found):
        return cloud.WAITING
    if not summary.ready and wanted.own_network and "NetworkPluginNotReady" in summary.why:
        if NO_NETWORK not in outcome.notices:
            outcome.notices.append(NO_NETWORK)
        return ""
    return "" if summary.ready else summary.why


def _kubelet_problem(api: Api, name: str) -> str:
    try:
        api.text(f"/api/v1/nodes/{name}/proxy/healthz")
    except ApiError as error:
        return f"the API server cannot use its port {paths.KUBELET_PORT} ({error})"
    return ""
