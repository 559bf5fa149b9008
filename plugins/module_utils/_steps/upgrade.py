"""The steps around one node's upgrade. They run on a server, or on an agent that has none to ask."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base import paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import FOR_UPGRADE, Layout
from .._base.waiting import wait_for
from .._components.rollback import series
from .._kube import draining, nodes
from .._kube.access import admin_api, patiently
from .._kube.api import Api


def _api(spec: Mapping[str, Any]) -> Api:
    if "access" in spec:
        return admin_api(spec["access"])
    # A node may cordon itself and evict its own pods.
    return Api(spec["api_url"], Layout(spec["data_dir"]).node_ca, paths.KUBELET_CLIENT)


def drain(spec: dict[str, Any], check_mode: bool) -> Outcome:
    outcome = Outcome()
    draining.drain(_api(spec), [spec["node"]], FOR_UPGRADE, spec["timeout"], outcome, returning=True)
    return outcome


def give_back(spec: dict[str, Any], check_mode: bool) -> Outcome:
    draining.give_back(_api(spec), [spec["node"]], FOR_UPGRADE)
    return Outcome([f"uncordon {spec['node']}, unless it was cordoned before"])


def resume(spec: dict[str, Any], check_mode: bool) -> Outcome:
    api, name, outcome = _api(spec), spec["node"], Outcome()

    def problem() -> str:
        node = api.get(draining.node_path(name))
        summary = nodes.summary(node) if node else None
        if not summary or series(summary["version"]) != series(spec["version"]):
            return f"its kubelet has not reported as {spec['version']}"
        as_before = spec["without_network"] and "NetworkPluginNotReady" in summary["why"]
        return "" if summary["ready"] or as_before else summary["why"]

    try:
        wait_for(f"Node {name} to be Ready", problem, spec["timeout"], pause=0.5)
    except SlipwayError as error:
        raise SlipwayError(f"{error} A cordon stays until it is. See `journalctl -u slipway-kubelet` there.") from None
    patiently("the API", lambda: draining.uncordon(api, name, FOR_UPGRADE, outcome), spec["timeout"])
    return outcome
