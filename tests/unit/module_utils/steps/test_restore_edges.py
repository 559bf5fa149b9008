"""Restores at the edges: odd disks, a site's CA, and an upgrade that never finished."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import mounts
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host import packages, site_ca
from ansible_collections.slipway.k8s.plugins.module_utils._model.backup_steps import (
    ArchiveAccess,
    FindSnapshot,
    VerifySnapshot,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import CheckedSnapshot, SnapshotSource
from ansible_collections.slipway.k8s.plugins.module_utils._steps import restore_source
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import restore, snapshot
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

OLD = {"slipway_version": "1.33.4", "slipway_versions": {"etcd": "3.5.26"}}
NEW = {"slipway_version": "1.34.3", "slipway_versions": {"etcd": "3.6.4"}}
SURVIVOR = {"slipway_snapshot": "survivor", "slipway_confirm": "default"}


@pytest.fixture
def midway():
    """The control plane has moved, and no record says so."""
    surveys = builders.cluster("s1", "a1", variables=OLD)
    later = builders.cluster("s1", "a1", variables=NEW)["s1"].components
    moved = {name: later[name] for name in ("etcd", "kube-apiserver")}
    return builders.changed(surveys, "s1", components={**surveys["s1"].components, **moved})


def test_a_snapshot_names_the_versions_that_wrote_its_data(midway):
    spec = snapshot.plan(builders.request(midway, NEW)).steps["s1"][Task.SNAPSHOT].spec
    assert [spec.settings.cluster["versions"][name] for name in ("kubernetes", "etcd")] == ["1.34.3", "3.6.4"]


def test_a_survivor_is_rescued_by_the_etcd_that_wrote_its_data(midway):
    source = SnapshotSource("survivor", "", "it")
    midway["s1"] = replace(builders.stopped(midway["s1"]), snapshot=CheckedSnapshot(source))
    plan = restore.plan(builders.request(midway, {**NEW, **SURVIVOR}))
    assert plan.faults == []
    assert "/3.6.4/" in plan.steps["s1"][Task.RESTORE_RESCUE].spec.settings.access.etcdctl
    assert "taken under kubernetes 1.34.3" in builders.report(
        restore.plan(builders.request(midway, {**OLD, **SURVIVOR}))
    )


def test_agents_are_checked_before_anything_stops(midway):
    plan = restore.plan(builders.request(midway, {**SURVIVOR, "slipway_snapshot": "nightly"}))
    assert plan.groups["restore_check"] == ["s1", "a1"]


def test_an_agent_that_a_restore_missed_can_follow_the_servers_back():
    surveys = {**builders.cluster("s1", "a1", variables=OLD), "a1": builders.cluster("s1", "a1", variables=NEW)["a1"]}
    assert "or set 1.33.4" in builders.report(builders.plan(surveys))
    plan = builders.plan(surveys, OLD)
    assert plan.faults == []
    assert "take kubelet from 1.34.3 to 1.33.4" in plan.steps["a1"][Task.UPGRADE].spec.moves


def test_a_disk_that_cannot_be_renamed_is_refused_at_the_start(monkeypatch):
    spec = FindSnapshot("/data", paths=[], wal="")
    monkeypatch.setattr(mounts, "points", lambda: ["/", "/data/server/db"])
    assert restore_source.find(spec, False).output == {"path": ""}
    monkeypatch.setattr(mounts, "points", lambda: ["/", "/data/server/db/etcd"])
    with pytest.raises(SlipwayError, match="/data/server/db/etcd is a mount point"):
        restore_source.find(spec, False)


def test_a_fresh_server_trusts_the_sites_ca_before_it_installs_or_downloads(monkeypatch):
    seen = []

    def download(source, archive):
        raise SlipwayError(f"after {seen}")

    monkeypatch.setattr(site_ca, "trust", lambda certificates, *_: seen.append(certificates))
    monkeypatch.setattr(packages, "missing", list)
    monkeypatch.setattr(packages, "locate", lambda need: None)
    monkeypatch.setattr(packages, "install", lambda needs, env, ca_file: seen.append(ca_file[-4:]))
    monkeypatch.setattr(restore_source, "unpack", download)
    archive = ArchiveAccess(passphrase="", s3={}, env={}, ca_certificates=["PEM"])
    with pytest.raises(SlipwayError, match=r"after \[\['PEM'\], '.crt'\]"):
        restore_source.verify(VerifySnapshot(SnapshotSource("s3", "s3://b/it", "it"), archive), False)
