"""The steps around one node's upgrade. They run on a server, or on an agent that has none to ask."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import _drain, _layout, _nodes
from ._access import admin_api, patiently
from ._api import Api
from ._errors import SlipwayError
from ._generations import series
from ._layout import FOR_UPGRADE, Layout
from ._outcome import Outcome
from ._waiting import wait_for


def _api(spec: Mapping[str, Any]) -> Api:
    if "access" in spec:
        return admin_api(spec["access"])
    # A node may cordon itself and evict its own pods.
    return Api(spec["api_url"], Layout(spec["data_dir"]).node_ca, _layout.KUBELET_CLIENT)


def drain(spec: dict[str, Any], check_mode: bool) -> Outcome:
    outcome = Outcome()
    _drain.drain(_api(spec), [spec["node"]], FOR_UPGRADE, spec["timeout"], outcome, returning=True)
    return outcome


def give_back(spec: dict[str, Any], check_mode: bool) -> Outcome:
    _drain.give_back(_api(spec), [spec["node"]], FOR_UPGRADE)
    return Outcome([f"uncordon {spec['node']}, unless it was cordoned before"])


def resume(spec: dict[str, Any], check_mode: bool) -> Outcome:
    api, name, outcome = _api(spec), spec["node"], Outcome()

    def problem() -> str:
        node = api.get(_drain.node_path(name))
        summary = _nodes.summary(node) if node else None
        if not summary or series(summary["version"]) != series(spec["version"]):
            return f"its kubelet has not reported as {spec['version']}"
        as_before = spec["without_network"] and "NetworkPluginNotReady" in summary["why"]
        return "" if summary["ready"] or as_before else summary["why"]

    try:
        wait_for(f"Node {name} to be Ready", problem, spec["timeout"], pause=0.5)
    except SlipwayError as error:
        raise SlipwayError(f"{error} A cordon stays until it is. See `journalctl -u slipway-kubelet` there.") from None
    patiently("the API", lambda: _drain.uncordon(api, name, FOR_UPGRADE, outcome), spec["timeout"])
    return outcome
