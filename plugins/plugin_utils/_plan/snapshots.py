"""Snapshots: the timer, and the step that takes one now."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._component import Component
from .._cron import to_calendar
from . import common, units
from .model import Host, Step
from .node import Node
from .situation import Situation


def directory(host: Host) -> str:
    data = host.record.get("data_dir", host.settings["data-dir"])
    return host.settings["etcd-snapshot-dir"] or f"{data}/server/db/snapshots"


def settings(host: Host, access: Mapping[str, Any], cluster: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {
        "access": access,
        "cluster": cluster,
        "directory": directory(host),
        "name": name,
        "compress": host.settings["etcd-snapshot-compress"],
    }


def snapshot_timer(node: Node, situation: Situation) -> Component:
    own = settings(node.host, situation.access(node), situation.cluster, node["etcd-snapshot-name"])
    file = common.json_file(node.layout.config("snapshot.json"), {**own, "retention": node["etcd-snapshot-retention"]})
    calendars = to_calendar(node["etcd-snapshot-schedule-cron"])
    return units.timer(
        "snapshot", "snapshot of etcd and the keys", units.node_tool(node, "snapshot", file.path), calendars, [file]
    )


def take(node: Node, situation: Situation, label: str) -> Step:
    """A verified local snapshot, which no retention removes. Its output has `path`.

    It describes the cluster as the survey found it, and uses the programs that were there then.
    """
    record = node.host.record
    own = settings(node.host, record["access"], situation.view.get("settings") or record["cluster"], label)
    return Step("_snapshot", {**own, "action": "take"}, would=f"save a snapshot in {own['directory']}")
