"""The timer for snapshots, and the settings that every snapshot is taken with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....module_utils._base.go_duration import nanoseconds
from ....module_utils._base.paths import program
from ....module_utils._model import key_state
from ....module_utils._model.access import VIP_KEY, Access
from ....module_utils._model.backup_steps import SnapshotSettings, s3_address
from ....module_utils._model.component import Component
from ..._formats.cron import to_calendar
from ..._options import backup
from ..state import identity, versions
from ..state.model import Host
from ..state.node import Node
from ..state.situation import Situation
from . import common, units


def directory(host: Host) -> str:
    return host.settings["etcd-snapshot-dir"] or f"{host.data_dir}/server/db/snapshots"


def settings(host: Host, access: Access, cluster: Mapping[str, Any], name: str) -> SnapshotSettings:
    return SnapshotSettings(access, cluster, directory(host), name, host.settings["etcd-snapshot-compress"])


def as_running(host: Host, cluster: Mapping[str, Any]) -> tuple[Access, dict[str, Any]]:
    """The server's access and the cluster's settings. In an unfinished upgrade, the data is ahead of both records."""
    etcd = versions.on_host(host, "etcd", "etcd")
    running = {"etcd": etcd, "kubernetes": versions.on_host(host, versions.API_SERVER, "kubernetes")}
    access = replace(host.record.access, etcdctl=program("etcd", etcd, "etcdctl"))
    return access, {**cluster, "versions": {**cluster["versions"], **running}}


def bucket(host: Host) -> dict[str, Any]:
    own = {option.removeprefix("etcd-s3-"): host.settings[option] for option in backup.S3_OPTIONS}
    seconds = (nanoseconds(own["timeout"]) or 0) / 1e9
    if not host.settings.is_set("etcd-s3-retention"):
        own["retention"] = host.settings["etcd-snapshot-retention"]
    return {**own, "folder": own["folder"].strip("/"), "timeout": seconds, "env": host.settings.variables.env}


def bucket_address(host: Host) -> str:
    return s3_address(bucket(host)) if host.settings["etcd-s3"] else ""


def snapshot_timer(node: Node, situation: Situation) -> Component:
    # A restore needs neither of these, and each change to them would restart the timer.
    cluster = {key: value for key, value in situation.cluster.items() if key not in (key_state.KEY, VIP_KEY)}
    if cluster[identity.KEY] == situation.ca:
        # An archive without an ID has its CA's hash for one, so the timers of 0.2.0 can stay as they are.
        del cluster[identity.KEY]
    own = settings(node.host, situation.access(node), cluster, node["etcd-snapshot-name"])
    own = replace(with_upload(node.host, own), retention=node["etcd-snapshot-retention"])
    file = replace(common.json_file(node.layout.config("snapshot.json"), own), secret=node["etcd-s3"])
    calendars = to_calendar(node["etcd-snapshot-schedule-cron"])
    return units.timer(
        "snapshot", "snapshot of etcd and the keys", units.node_tool(node, "snapshot", file.path), calendars, [file]
    )


def with_upload(host: Host, local: SnapshotSettings) -> SnapshotSettings:
    passphrase = host.settings.variables.backup_passphrase
    return replace(local, s3=bucket(host), passphrase=passphrase) if host.settings["etcd-s3"] else local
