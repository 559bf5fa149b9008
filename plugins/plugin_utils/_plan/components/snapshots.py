"""Snapshots: the timer, the step that takes one now, and the plan of snapshot.yml."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....module_utils._backup.s3 import Bucket
from ....module_utils._base.go_duration import nanoseconds
from ....module_utils._base.paths import program
from ....module_utils._model.component import Component
from ..._formats.cron import to_calendar
from ..._formats.faults import Fault
from ..._options import backup
from ..state import versions
from ..state.model import Host, Plan, Request, Step
from ..state.node import Node
from ..state.recorded import Recorded
from ..state.situation import Situation
from ..steps import external_etcd
from . import common, units

ON_DEMAND = "on-demand"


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


def as_running(host: Host, cluster: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The server's access and the cluster's settings. In an unfinished upgrade, the data is ahead of both records."""
    etcd = versions.on_host(host, "etcd", "etcd")
    running = {"etcd": etcd, "kubernetes": versions.on_host(host, versions.API_SERVER, "kubernetes")}
    access = {**host.record["access"], "etcdctl": program("etcd", etcd, "etcdctl")}
    return access, {**cluster, "versions": {**cluster["versions"], **running}}


def bucket(host: Host) -> dict[str, Any]:
    own = {option.removeprefix("etcd-s3-"): host.settings[option] for option in backup.S3_OPTIONS}
    seconds = (nanoseconds(own["timeout"]) or 0) / 1e9
    return {**own, "folder": own["folder"].strip("/"), "timeout": seconds, "env": host.settings.variables.env}


def bucket_address(host: Host) -> str:
    return Bucket(bucket(host)).address() if host.settings["etcd-s3"] else ""


def _upload(host: Host) -> dict[str, Any]:
    wanted = {"s3": bucket(host), "passphrase": host.settings.variables.backup_passphrase}
    return wanted if host.settings["etcd-s3"] else {}


def snapshot_timer(node: Node, situation: Situation) -> Component:
    own = settings(node.host, situation.access(node), situation.cluster, node["etcd-snapshot-name"])
    own.update(_upload(node.host), retention=node["etcd-snapshot-retention"])
    file = replace(common.json_file(node.layout.config("snapshot.json"), own), secret=node["etcd-s3"])
    calendars = to_calendar(node["etcd-snapshot-schedule-cron"])
    return units.timer(
        "snapshot", "snapshot of etcd and the keys", units.node_tool(node, "snapshot", file.path), calendars, [file]
    )


def take(node: Node, situation: Situation, label: str) -> Step:
    """A verified local snapshot, which no retention removes. Its output has `path`.

    It describes the cluster as the survey found it, and uses the programs that were there then.
    """
    host = node.host
    own = settings(host, *as_running(host, situation.view.get("settings") or host.record["cluster"]), label)
    return Step("_snapshot", {**own, "action": "take"}, would=f"save a snapshot in {own['directory']}")


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults(*backup.READ_BY_SNAPSHOT)
    if refusals := external_etcd.not_ours(request.hosts, "Use `etcdctl snapshot save` there, and back up the keys."):
        result.faults += refusals
        return result
    able = [host for host in cluster.servers if host.selected and host.survey.get("members")]
    if not able:
        problem = "No server in this run has a working etcd."
        remedy = "The playbook status shows what is down, and site.yml starts it."
        if any(host.is_server for host in request.hosts) and not any(host.is_server for host in cluster.selected):
            problem, remedy = (
                "A snapshot is taken on a server, and the limit holds none.",
                "Add one, or drop the limit.",
            )
        result.faults += [Fault(host.name, "", problem, remedy) for host in cluster.selected]
        return result
    host = able[0]
    variables = host.settings.variables
    if variables.snapshot_fetch and not variables.backup_passphrase:
        result.faults.append(host.fault("slipway_snapshot_fetch", *backup.NEEDS_PASSPHRASE))
    if result.faults:
        return result
    spec = {**settings(host, *as_running(host, cluster.settings), ON_DEMAND), **_upload(host), "action": "take"}
    places = " and ".join(filter(None, (spec["directory"], bucket_address(host))))
    result.add(host.name, "snapshot", "take", Step("_snapshot", spec, would=f"save a snapshot in {places}"))
    if variables.snapshot_fetch:
        fetch = {"directory": variables.snapshot_fetch, "passphrase": variables.backup_passphrase}
        would = f"fetch it, encrypted, to {variables.snapshot_fetch}"
        result.add(host.name, "snapshot", "fetch", Step("_snapshot", fetch, would=would))
    return result
