"""The cloud controller, and servers without a scheduler or controller manager."""

from unittest import mock

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._kube import nodes
from ansible_collections.slipway.k8s.plugins.module_utils._kube.cloud import as_registered, hand_over, uninitialised
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.node_steps import CloudNode, WaitForNodes, WantedNode
from ansible_collections.slipway.k8s.plugins.module_utils._services import approval
from ansible_collections.slipway.k8s.plugins.module_utils._steps import ready
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import cloud
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import remove_node
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

NAME, PATH = "cloud-controller-manager", "/usr/local/bin/ccm"
BY_URL = {"provider": "acme", "url": "https://files.example/ccm", "sha256": "a" * 64}
CLOUD = {cloud.VARIABLE: BY_URL}


def program(size):
    return {PATH: {"kind": "file", "entries": {}, "executable": True, "written": [size, 1]}}


def off(*names):
    return {"slipway_host_config": {f"disable-{name}": True for name in names}}


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({cloud.VARIABLE: "acme"}, "where a mapping belongs"),
        ({cloud.VARIABLE: {"path": PATH}}, "names no provider"),
        ({cloud.VARIABLE: {"provider": "acme"}}, "either path"),
        ({cloud.VARIABLE: {**BY_URL, "sha256": ""}}, "go together"),
        ({cloud.VARIABLE: {**BY_URL, "provder": "x"}}, "Did you mean `provider`?"),
        ({cloud.VARIABLE: {**BY_URL, "url": "https://files.example/ccm.tar.gz"}}, "an archive"),
        ({cloud.VARIABLE: {**BY_URL, "rules": [{"resources": "pods"}]}}, "lacks resources or verbs"),
        ({cloud.VARIABLE: {"provider": "acme", "path": PATH}}, "not an executable file"),
        ({**CLOUD, "slipway_config": {"node-external-ip": "203.0.113.5"}}, "would undo node-external-ip"),
        ({**CLOUD, "slipway_config": {"kube-cloud-controller-arg": "cloud-config=/c"}}, "/c is not a file"),
        ({"slipway_config": {"kube-cloud-controller-arg": "v=2"}}, "no cloud controller runs"),
        ({"slipway_config": {"kubelet-arg": "cloud-provider=external"}}, cloud.VARIABLE),
    ],
)
def test_a_bad_controller_is_refused(variables, words):
    assert words in builders.report(builders.plan(builders.fresh_hosts("s1"), variables))


KEYS = st.sampled_from(["provider", "path", "url", "sha256", "rules", "resources", "verbs", "apiGroups"])
ANY = st.recursive(
    st.none() | st.integers() | st.text(max_size=5), lambda x: st.lists(x) | st.dictionaries(KEYS, x), max_leaves=5
)


@given(st.dictionaries(KEYS, ANY, max_size=2))
def test_any_shape_is_read_or_refused(changes):
    try:
        found = cloud.read({**BY_URL, **changes})
    except SlipwayError:
        return
    assert found == cloud.CloudController() or found.provider


def test_yaml_text_says_the_same():
    text = f"\ufeff# ours\r\nprovider: acme\r\nurl: {BY_URL['url']}\r\nsha256: {'A' * 64}\r\n---\r\n"
    assert cloud.read(text) == cloud.read(BY_URL)


def test_servers_must_agree():
    plan = builders.plan(builders.fresh_hosts("s1", "s2"), CLOUD, host_variables={"s2": off("cloud-controller")})
    assert "not the same as on s1" in builders.report(plan)


def test_it_starts_after_its_rules_are_granted_and_its_start_condition_asks_for_them():
    variables = {cloud.VARIABLE: {**BY_URL, "rules": {"resources": "secrets", "verbs": "get"}}}
    plan = builders.plan(builders.fresh_hosts("s1", "a1"), variables)
    assert {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]} in [
        rule for item in plan.cluster_steps[Task.ADMIT].spec.cluster.objects for rule in item.get("rules", ())
    ]
    (condition,) = plan.steps["s1"][Task.NODE_START].spec.components[-1].start_conditions
    assert [asked["resource"] for asked in condition.allowed] == ["nodes", "leases", "secrets"]
    assert NAME in plan.steps["s1"][Task.CERTIFICATES].spec.leaves
    assert "--cloud-provider=external" in builders.text_of(plan, "a1", "kubelet")
    assert NAME not in builders.components_of(plan, "a1")


def test_a_replaced_program_gets_a_rolling_restart():
    variables = {cloud.VARIABLE: {"provider": "acme", "path": PATH}}
    surveys = builders.converged(builders.request({"s1": builders.fresh("s1", listings=program(1))}, variables))
    assert builders.plan(surveys, variables).steps == {}
    surveys["s1"].listings.update(program(2))
    assert list(builders.plan(surveys, variables).steps["s1"]) == [Task.RESTART]


def test_it_goes_with_its_permissions():
    plan = builders.plan(builders.cluster("s1", variables=CLOUD))
    assert plan.steps["s1"][Task.RESTART].spec.retired == [NAME]
    assert len(plan.cluster_steps[Task.ADMIT].spec.cluster.surplus) == 4


def test_a_kubelet_may_have_the_clouds_addresses_but_not_another_nodes():
    pins = {"a1": {"hosts": ["192.0.2.1"]}, "a2": {"hosts": ["192.0.2.2"]}}
    assert approval.judge_serving("a1", ["192.0.2.1", "203.0.113.1"], pins).refusal
    assert approval.judge_serving("a1", ["192.0.2.1", "203.0.113.1"], pins, cloud=True) == approval.Verdict()
    assert approval.judge_serving("a1", ["192.0.2.2"], pins, cloud=True).refusal


class OneNode:
    def __init__(self):
        self.node = {
            "metadata": {"name": "a1", "resourceVersion": "1", "labels": {"kubernetes.io/hostname": "a1"}},
            "status": {"nodeInfo": {"bootID": "b"}},
        }
        self.tainted = []

    def get(self, path):
        return self.node

    def items(self, path):
        return [self.node]

    def put(self, path, body):
        self.node = {**self.node, **body}
        self.tainted.append(uninitialised(self.node))
        return self.node

    patch = put


@pytest.mark.parametrize(("before", "tainted"), [("live", [True, False]), ("killed", [True, False]), ("new", [])])
def test_only_a_live_node_that_the_controller_ignores_is_freed(monkeypatch, before, tainted):
    api = OneNode()
    monkeypatch.setattr(ready, "admin_api", lambda access: api)
    wanted = WantedNode(
        name="a1",
        host="a1",
        labels={},
        taints=[],
        addresses=[],
        certificate_hosts=[],
        boot_id="b",
        own_network=False,
        cloud=CloudNode(provider="acme", node_ip="192.0.2.1", provider_id=""),
    )
    if before == "killed":
        hand_over(api, api.node, wanted.cloud, Outcome())
    elif before == "new":
        api.node = as_registered(api.node, wanted.cloud)
    with pytest.raises(SlipwayError, match="has not initialised it"):
        ready.nodes_ready(WaitForNodes(Access(), timeout=0, nodes=[wanted], absent=[]), False)
    assert api.tainted == tainted


def test_a_new_node_gets_its_provider_id_without_a_controller():
    own = {"a1": {"slipway_host_config": {"kubelet-arg": "provider-id=metal://a1"}}}
    steps = builders.plan(builders.fresh_hosts("s1", "a1", "a2"), host_variables=own).cluster_steps
    created = []
    api = mock.Mock(get=lambda path: None, items=lambda path: [], create=lambda path, new: created.append(new) or new)
    with mock.patch.object(nodes, "mark"):
        nodes.admit(api, steps[Task.ADMIT].spec.nodes, Outcome(), False)
    assert [node["spec"].get("providerID") for node in created] == ["metal://a1", None]


def test_a_live_server_drops_and_regains_its_controllers():
    own = {"s1": off("scheduler", "controller-manager")}
    plan = builders.plan(builders.cluster("s1", "s2"), host_variables=own)
    assert plan.steps["s1"][Task.RESTART].spec.retired == ["kube-controller-manager", "kube-scheduler"]
    assert not plan.warnings
    plan = builders.plan(builders.cluster("s1", "s2", host_variables=own))
    assert list(plan.steps["s1"]) == [Task.CONTROL_PLANE_START, Task.CONTROL_PLANE_WAIT]


def test_one_server_must_run_the_controller_manager_as_things_will_be():
    surveys = builders.cluster("s1", "s2", host_variables={"s1": off("controller-manager")})
    swapped = {"s2": off("controller-manager")}
    assert not builders.plan(surveys, host_variables=swapped).faults
    assert "No server would run" in builders.report(builders.plan(surveys, host_variables=swapped, limit=["s2"]))
    plan = remove_node.plan(builders.request(surveys, {"slipway_confirm": "default", "slipway_remove": "s2"}))
    assert any("No server that stays runs kube-controller-manager" in warning for warning in plan.warnings)


def test_without_any_scheduler_the_run_says_so_and_does_not_wait_for_dns():
    plan = builders.plan(builders.fresh_hosts("s1"), off("scheduler"))
    assert "stay Pending" in plan.warnings[0]
    assert plan.cluster_steps[Task.ADDONS].spec.dns.service is None


def test_an_upgrade_does_not_move_what_is_disabled():
    surveys = builders.cluster("s1", variables={**off("scheduler"), "slipway_version": "1.33.4"})
    plan = builders.plan(surveys, {**off("scheduler"), "slipway_version": "1.34.3"})
    assert [move.split()[1] for move in plan.steps["s1"][Task.RESTART].spec.moves] == [
        "kube-apiserver",
        "kube-controller-manager",
    ]
