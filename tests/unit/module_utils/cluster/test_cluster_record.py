from dataclasses import replace
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import discovery
from ansible_collections.slipway.k8s.plugins.module_utils._cluster.record import cluster_record
from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import ClusterView
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import (
    CheckedSnapshot,
    DiscoverCluster,
    SnapshotSource,
)
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import restore
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders


def holding(**data):
    return SimpleNamespace(get=lambda path: {"data": data} if data else None)


def test_this_format_is_read_and_so_is_a_cluster_with_no_record_yet():
    assert cluster_record(holding(format="1", settings='{"name": "default"}')).settings == {"name": "default"}
    assert cluster_record(holding()) == ClusterView(answered=True)


def test_a_later_format_is_refused_before_its_content_is_read():
    with pytest.raises(SlipwayError, match=r"later Slipway \(format 2\)"):
        cluster_record(holding(format="2", settings="another notation"))


@pytest.mark.parametrize("edit", [{"format": "one"}, {"format": ""}, {"settings": "{"}, {"members": "[]"}])
def test_an_edited_record_is_named(edit):
    with pytest.raises(SlipwayError, match="slipway-cluster has been edited"):
        cluster_record(holding(**edit))


def test_an_unreadable_record_stops_a_run_but_not_the_restore_that_replaces_it():
    surveys = builders.cluster("s1", "a1")
    surveys = builders.changed(surveys, "s1", cluster=ClusterView(), unreadable_record="It has been edited.")
    assert "s1: It has been edited." in builders.report(builders.plan(surveys))
    surveys = builders.changed(surveys, "s1", snapshot=CheckedSnapshot(SnapshotSource("survivor", "", "it")))
    plan = restore.plan(builders.request(surveys, {"slipway_snapshot": "survivor", "slipway_confirm": "default"}))
    assert not plan.faults and Task.RESTORE_RESCUE in plan.steps["s1"]


def test_a_restore_keeps_that_the_cluster_was_adopted():
    surveys, adopted = builders.cluster("s1"), {"endpoint": "https://api.example:6443"}
    record = replace(surveys["s1"].record, cluster={**surveys["s1"].record.cluster, "adopted": adopted})
    surveys = builders.changed(surveys, record=record, snapshot=CheckedSnapshot(SnapshotSource("survivor", "", "it")))
    plan = restore.plan(builders.request(surveys, {"slipway_snapshot": "survivor", "slipway_confirm": "default"}))
    assert not plan.faults and plan.steps["s1"][Task.RESTORE_SET_ASIDE].spec.record.cluster["adopted"] == adopted


def test_an_agent_that_joined_by_token_is_told_to_update_and_not_to_check_its_network(monkeypatch):
    api = SimpleNamespace(get=lambda path: None if "/nodes/" in path else {"data": {"format": "2"}})
    monkeypatch.setattr(discovery, "Api", lambda *_, **__: api)
    spec = DiscoverCluster(
        url="", token="", ca_hash="", node_name="a1", ca_file="", member_urls=["https://127.0.0.1:6444"]
    )
    assert discovery.discover(spec, False).output["problem"].endswith("Update Slipway.")
