"""What a host loses because a setting that it had is no longer set. Most often a variables file was left out."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.survey import SnapshotTimer
from ..components import snapshots
from ..state.node import Node


def warnings(node: Node) -> Iterator[str]:
    host, variables = node.host, node.host.settings.variables
    if host.survey.snapshot_timer and node.runs_etcd and not node["etcd-disable-snapshots"]:
        yield from _snapshots(node, host.survey.snapshot_timer)
    if host.record.firewall_ports and host.survey.firewall and not variables.firewall_ports:
        yield "slipway_firewall_ports is no longer set, so this run closes the ports that it opened."
    if host.record.cluster.get("cloud-provider") and not variables.cloud_controller.provider:
        yield "slipway_cloud_controller is no longer set, so this run removes the cloud controller and its permissions."


def _snapshots(node: Node, before: SnapshotTimer) -> Iterator[str]:
    directory, bucket = snapshots.directory(node.host), snapshots.bucket_address(node.host)
    is_set = node.host.settings.is_set
    if directory == before.directory:
        yield from _fewer(node, "etcd-snapshot-retention", before.retention, node["etcd-snapshot-retention"], directory)
    elif not is_set("etcd-snapshot-dir"):
        yield (
            f"etcd-snapshot-dir is no longer set, so new snapshots go to {directory}. "
            f"Those in {before.directory} stay there."
        )
    if not before.bucket:
        return
    if bucket == before.bucket:
        yield from _fewer(
            node, "etcd-s3-retention", before.s3_retention, snapshots.bucket(node.host)["retention"], bucket
        )
    elif not bucket and not is_set("etcd-s3"):
        yield (
            f"etcd-s3 is no longer set, so this run removes the bucket's settings, and no more snapshots go to "
            f"{before.bucket}. Those that are there stay."
        )
    elif bucket and not is_set("etcd-s3-folder") and before.bucket.startswith(bucket):
        yield (
            f"etcd-s3-folder is no longer set, so new snapshots go to {bucket}. Those in {before.bucket} stay there."
        )


def _fewer(node: Node, option: str, before: int, after: int, place: str) -> Iterator[str]:
    """A retention of 0 keeps all."""
    if after and (after < before or not before) and not node.host.settings.is_set(option):
        yield (
            f"{option} is not set, so the number of snapshots kept falls from {before or 'all'} to {after}. The next "
            f"scheduled snapshot deletes the older ones in {place}. To keep them, set {option} to {before} and run "
            "again before then."
        )
