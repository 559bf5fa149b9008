"""What a server finds and says when a setting is gone."""

from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import admission, snapshot_timer
from ansible_collections.slipway.k8s.plugins.module_utils._kube import nodes, objects
from ansible_collections.slipway.k8s.plugins.module_utils._model import stored
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.backup_steps import SnapshotSettings
from ansible_collections.slipway.k8s.plugins.module_utils._model.node_steps import WantedNode
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import SnapshotTimer


def test_the_timers_settings_are_read_without_their_secrets(machine):
    s3 = {"bucket": "backups", "folder": "prod", "retention": 9, "secret-key": "secret"}
    settings = SnapshotSettings(Access(), {}, "/srv", "nightly", False, 50, s3, "passphrase")
    stored.write(machine.layout.config("snapshot.json"), settings)
    assert snapshot_timer.read(machine.layout) == SnapshotTimer("/srv", 50, "s3://backups/prod/", 9)


@pytest.mark.parametrize("text", ["", '{"access": {', "[1]", '{"retention": 5}'])
def test_damaged_settings_of_the_timer_count_as_none(machine, text):
    files.write(machine.layout.config("snapshot.json"), text)
    assert snapshot_timer.read(machine.layout) is None


@pytest.mark.parametrize(
    ("before", "now", "said"),
    [("a", "", ["No token is set"]), ("ab", "a", ["Only one of token"]), ("a", "b", []), ("ab", "ab", [])],
)
def test_a_token_that_is_revoked_and_not_replaced_is_named(monkeypatch, before, now, said):
    deleted, outcome = [], Outcome()
    monkeypatch.setattr(objects, "apply", lambda *_: None)
    monkeypatch.setattr(objects, "delete", lambda api, item, *_: deleted.append(item["metadata"]["name"][-1]))
    api = SimpleNamespace(items=lambda path: [{"metadata": {"name": f"bootstrap-token-{name}"}} for name in before])
    admission._standing_tokens(api, [(name, "secret") for name in now], outcome, check_mode=True)
    assert set(deleted) == set(before) - set(now)
    assert len(outcome.notices) == len(said)
    assert all(map(str.startswith, outcome.notices, said))


def test_labels_and_taints_that_a_node_loses_are_named():
    def wanted(labels, taints):
        return WantedNode("a1", "a1", labels, taints, [], [], boot_id="", own_network=False)

    taint = {"key": "gpu", "effect": "NoSchedule"}
    node = nodes.marks_patch({"metadata": {}}, wanted({"tier": "gold"}, [taint]))
    node["metadata"]["labels"]["theirs"] = "x"
    changed, dropped = Outcome(), Outcome()
    nodes.mark(None, node, wanted({"tier": "silver"}, [{**taint, "value": "a"}]), changed, check_mode=True)
    nodes.mark(None, node, wanted({}, []), dropped, check_mode=True)
    assert changed.changes and not changed.notices
    assert dropped.notices == [
        "The Node a1 loses tier, which node-label no longer has.",
        "The Node a1 loses gpu:NoSchedule, which node-taint no longer has.",
    ]
