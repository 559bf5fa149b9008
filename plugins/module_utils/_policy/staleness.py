"""Finds the nodes whose rules are not those that the servers have worked out."""

from __future__ import annotations

import time

from .._kube.api import Api
from .._kube.follower import key_of
from .._model.network_policy import Report
from . import config_maps
from .config_maps import REPORT, RULES, Published

PAUSE = 0.3


def has_policies(api: Api) -> bool:
    return bool(next(api.pages(config_maps.POLICIES, 1)).get("items"))


def _look(api: Api, nodes: list[str]) -> dict[str, tuple[Published, Report]]:
    maps = {key_of(item): config_maps.either(item) for item in api.items(config_maps.PATH)}
    found = {}
    for node in nodes:
        rules, report = (maps.get(config_maps.key(kind, node)) for kind in (RULES, REPORT))
        found[node] = (
            rules if isinstance(rules, Published) else Published(),
            report if isinstance(report, Report) else Report(),
        )
    return found


def stale_nodes(api: Api, nodes: list[str], patience: float) -> dict[str, str]:
    """Each with the reason. A node that has moved on within `patience` is only busy."""
    deadline, first = time.monotonic() + patience, _look(api, nodes)
    latest = first
    while True:
        latest = {
            node: (rules, report)
            for node, (rules, report) in latest.items()
            if report.problem or not rules.version or rules.version != report.applied == first[node][1].applied
        }
        if not latest or time.monotonic() > deadline:
            return {node: _reason(node, *found) for node, found in latest.items()}
        time.sleep(PAUSE)
        latest = _look(api, list(latest))


def _reason(node: str, rules: Published, report: Report) -> str:
    if report.problem:
        return "".join(filter(str.isprintable, report.problem))[:300].rstrip(".") + "."
    if not rules.version:
        return "The servers have made none for it. See `journalctl -u slipway-upkeep` on the servers."
    return f"It has not loaded the newest. See `journalctl -u slipway-sync` on {node}, or run site.yml."
