import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._model.network_policy import Sandbox
from ansible_collections.slipway.k8s.plugins.module_utils._policy.config_maps import Published
from ansible_collections.slipway.k8s.plugins.module_utils._services import cni_config, policy_files, policy_plugin

SANDBOX = Sandbox("id", "x", "a", "uid", ["10.42.1.5"])


@pytest.fixture
def node(monkeypatch, tmp_path):
    """`hold` gives the seconds that the pod waited."""
    node = SimpleNamespace(now=0.0, served=True, policy=True, admit_at=None)

    def store(**admission):
        policy_files.store(str(tmp_path / "rules"), Published("1", "", json.dumps(admission)))

    def sleep(seconds):
        node.now += seconds * 10
        if node.admit_at and node.now >= node.admit_at:
            store(admitted=["id"])

    def hold():
        policy_plugin.hold(SANDBOX, None, str(tmp_path / "rules"))
        return round(node.now)

    monkeypatch.setattr(policy_plugin, "time", SimpleNamespace(monotonic=lambda: node.now, sleep=sleep))
    monkeypatch.setattr(policy_plugin, "has_policy", lambda *_: node.policy)
    monkeypatch.setattr(policy_files, "wake", lambda: node.served)
    monkeypatch.setattr(policy_files, "LEASES", str(tmp_path / "leases"))
    monkeypatch.setattr(paths, "SANDBOXES", str(tmp_path / "sandboxes"))
    node.store, node.hold = store, hold
    return node


def test_a_policy_that_only_the_api_knows_of_holds_the_pod_until_it_is_admitted(node):
    node.admit_at = 12
    assert node.hold() == 12


@pytest.mark.parametrize(
    ("served", "policy", "unit"), [(True, True, "upkeep"), (False, True, "sync"), (True, None, "upkeep")]
)
def test_a_pod_in_a_namespace_with_a_policy_never_starts_without_its_rules(node, served, policy, unit):
    node.store(namespaces=["x"])
    node.served, node.policy = served, policy
    with pytest.raises(SlipwayError, match=f"slipway-{unit}"):
        node.hold()


@pytest.mark.parametrize(
    ("elsewhere", "served", "policy", "seconds"),
    [([], True, False, 0), (["y"], False, False, 0), (["y"], True, None, 0), (["y"], True, False, 3)],
)
def test_a_pod_in_a_namespace_without_one_starts_whatever_is_down(node, elsewhere, served, policy, seconds):
    node.store(namespaces=elsewhere)
    node.served, node.policy = served, policy
    assert node.hold() == seconds


def test_an_address_that_the_rules_have_for_another_pod_is_refused_and_the_like_are_kept_from_the_next_try(node):
    node.store(namespaces=["y"], in_rules={"10.42.1.5": "other", "10.42.1.6": "another"})
    node.served = node.policy = False
    os.mkdir(policy_files.LEASES)
    Path(policy_files.LEASES, "10.42.1.5").write_text("id")
    with pytest.raises(SlipwayError, match="another pod"):
        node.hold()
    assert sorted(os.listdir(policy_files.LEASES)) == ["10.42.1.5", "10.42.1.6"]
    policy_files.reserve(())
    assert os.listdir(policy_files.LEASES) == ["10.42.1.5"]


def test_a_sandbox_is_forgotten_with_its_network_namespace(node, tmp_path):
    (tmp_path / "netns").touch()
    policy_files.add_sandbox(SANDBOX, str(tmp_path / "netns"))
    assert policy_files.sandboxes() == [SANDBOX]
    (tmp_path / "netns").unlink()
    assert policy_files.sandboxes() == [] == os.listdir(paths.SANDBOXES)


def test_the_plugin_also_ends_the_operators_own_list():
    network = {"cni_conf": json.dumps({"name": "own", "plugins": [{"type": "bridge", "bridge": "pods0"}]})}
    listed = json.loads(cni_config.text(network, [], 1450, {"type": "last"}))
    assert [each["type"] for each in listed["plugins"]] == ["bridge", "last"]
    assert (cni_config.bridge(network), cni_config.bridge({})) == ("pods0", "cni0")
