"""What a run says when a setting that a host had is gone."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import SnapshotTimer
from hypothesis import given, settings
from hypothesis import strategies as st
from unit.support import builders, effects

DIRECTORY = "/var/lib/slipway/server/db/snapshots"
S3 = {"etcd-s3": True, "etcd-s3-bucket": "backups", "etcd-s3-folder": "prod"}
BUCKET = "s3://backups/prod/"
SURVEYS = builders.cluster("s1")


def warnings(timer, config):
    surveys = builders.changed(SURVEYS, snapshot_timer=timer)
    plan = builders.plan(surveys, {"slipway_config": config, "slipway_backup_passphrase": "a long passphrase"})
    assert not plan.faults
    return plan.warnings


def test_a_forgotten_retention_names_the_numbers_the_place_and_the_remedy():
    [said] = warnings(SnapshotTimer(DIRECTORY, 50), {})
    assert said.startswith("s1: etcd-snapshot-retention is not set")
    assert all(words in said for words in ("from 50 to 5", f"deletes the older ones in {DIRECTORY}", "to 50 and run"))


@settings(max_examples=40)
@given(before=st.integers(0, 9), now=st.none() | st.integers(0, 9))
def test_it_warns_exactly_when_the_default_deletes_what_was_kept(before, now):
    config = {} if now is None else {"etcd-snapshot-retention": now}
    assert len(warnings(SnapshotTimer(DIRECTORY, before), config)) == (now is None and not 0 < before <= 5)


@pytest.mark.parametrize(
    ("timer", "config", "words"),
    [
        (SnapshotTimer(DIRECTORY, 5, BUCKET, 0), S3, ["etcd-s3-retention is not set", "from all to 5", BUCKET]),
        (SnapshotTimer(DIRECTORY, 5, BUCKET, 5), {}, ["etcd-s3 is no longer set", BUCKET]),
        (SnapshotTimer(DIRECTORY, 5, f"{BUCKET}a/", 5), {"etcd-s3": True, "etcd-s3-bucket": "backups"}, ["s3-folder"]),
        (SnapshotTimer("/srv/snapshots", 50), {}, ["etcd-snapshot-dir is no longer set", "/srv/snapshots stay"]),
    ],
)
def test_the_other_settings_of_snapshots(timer, config, words):
    [said] = warnings(timer, config)
    assert all(each in said for each in words)


@pytest.mark.parametrize("config", [S3, {"etcd-s3": False}, {"etcd-disable-snapshots": True}])
def test_what_stays_or_is_asked_for_gives_no_warning(config):
    assert warnings(SnapshotTimer(DIRECTORY, 5, BUCKET, 5), config) == []


def test_a_forgotten_cloud_controller():
    surveys = builders.cluster("s1", variables=effects.CLOUD)
    assert builders.plan(surveys, effects.CLOUD).warnings == []
    [said] = builders.plan(surveys).warnings
    assert said.startswith("s1: slipway_cloud_controller is no longer set")


def test_forgotten_firewall_ports():
    surveys = builders.changed(SURVEYS, firewall="ufw", record=replace(SURVEYS["s1"].record, firewall_ports=True))
    [said] = builders.plan(surveys, {"slipway_manage_firewall": True}).warnings
    assert said.startswith("s1: slipway_firewall_ports is no longer set")
