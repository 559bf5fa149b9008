"""A Node's labels, taints and pod ranges."""

from ipaddress import ip_network
from unittest import mock

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._host import addresses
from ansible_collections.slipway.k8s.plugins.module_utils._kube import nodes
from ansible_collections.slipway.k8s.plugins.module_utils._model.node_steps import WantedNode
from ansible_collections.slipway.k8s.plugins.module_utils._services import cni_config
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.addresses import pod_ranges

ROLE = "node-role.kubernetes.io/ingress"


def marked(node, labels, taints=()):
    """The node after the API has applied the merge patch."""
    wanted = WantedNode(
        "a1", "a1", labels, list(taints), addresses=[], certificate_hosts=[], boot_id="", own_network=False
    )
    patch = nodes.marks_patch(node, wanted)
    merged = {**node["metadata"]["labels"], **patch["metadata"]["labels"]}
    kept = {key: value for key, value in merged.items() if value is not None}
    return {"metadata": {**patch["metadata"], "labels": kept}, "spec": patch["spec"]}


def test_our_labels_are_set_changed_and_removed_and_no_others():
    node = {"metadata": {"labels": {"theirs": "x"}}}
    for labels in ({ROLE: "true", "tier": "gold"}, {ROLE: "true", "tier": "silver"}, {ROLE: ""}, {}):
        node = marked(node, labels)
        assert node["metadata"]["labels"] == {"theirs": "x", **labels}
    node["metadata"]["labels"]["tier"] = "by hand"
    assert marked(node, {}) == node


def test_our_taints_are_set_changed_and_removed_and_no_others():
    theirs = {"key": "gpu", "effect": "NoExecute", "timeAdded": "then"}
    node = {"metadata": {"labels": {}}, "spec": {"taints": [theirs]}}
    ours = {"key": "gpu", "effect": "NoSchedule"}
    for taints in ([{**ours, "value": "a"}], [{**ours, "value": "b"}], [ours], []):
        node = marked(node, {}, taints)
        assert node["spec"]["taints"] == [theirs, *taints]


def admitted(held, pods, **ranges):
    """The name and ranges of each Node that gets created, in order."""
    existing = [{"metadata": {"name": name}, "spec": {"podCIDRs": value}} for name, value in held.items()]
    created = []

    def items(path):
        addresses = pods.get(path.rpartition("%3D")[2], [])
        return existing if path.endswith("/nodes") else [{"status": {"podIPs": [{"ip": ip} for ip in addresses]}}]

    api = mock.Mock(get=lambda path: None, items=items, create=lambda path, new: created.append(new) or new)
    wanted = [WantedNode(name, name, {}, [], [], [], "", False, pod_ranges=value) for name, value in ranges.items()]
    with mock.patch.object(nodes, "mark"):
        nodes.admit(api, wanted, Outcome(), False)
    return [(node["metadata"]["name"], node["spec"].get("podCIDRs")) for node in created]


def test_a_deleted_node_keeps_the_ranges_of_its_pods_and_is_created_first():
    both = ["fd42:0:0:1::/64", "10.42.1.0/24"]
    found = admitted({"s1": ["10.42.0.0/24"]}, {"a2": ["fd42:0:0:1::5", "10.42.1.5"]}, a1=[], a2=both)
    assert found == [("a2", both), ("a1", None)]


@pytest.mark.parametrize(
    ("held", "pods"),
    [
        pytest.param(["10.42.1.0/24"], ["10.42.1.5"], id="another Node has it"),
        pytest.param(["10.42.0.0/23"], ["10.42.1.5"], id="another Node has more"),
        pytest.param(None, ["10.42.1.5"], id="another Node waits for one"),
        pytest.param(["10.42.0.0/24"], ["192.0.2.1"], id="no pod uses it"),
    ],
)
def test_a_range_is_kept_only_if_it_is_free_and_in_use(held, pods):
    assert admitted({"s1": held}, {"a1": pods}, a1=["10.42.1.0/24"]) == [("a1", None)]


def test_two_hosts_never_keep_one_range():
    same = ["10.42.1.0/24"]
    assert admitted({}, {"a1": ["10.42.1.5"], "a2": ["10.42.1.6"]}, a1=same, a2=same) == [("a1", same), ("a2", None)]


@pytest.mark.parametrize(
    ("cluster", "kept"),
    [
        (["10.42.0.0/16", "fd42::/56"], ["10.42.1.0/24", "fd42:0:0:1::/64"]),
        (["fd42::/56", "10.42.0.0/16"], ["fd42:0:0:1::/64", "10.42.1.0/24"]),
        (["10.43.0.0/16", "fd42::/56"], []),
        (["10.42.1.0/25"], []),
    ],
)
def test_the_ranges_come_from_the_hosts_cni_configuration_and_fit_cluster_cidr(tmp_path, cluster, kept):
    path = tmp_path / "conflist"
    text = cni_config.conflist([ip_network("10.42.1.0/24"), ip_network("fd42:0:0:1::/64")], 1450, False)
    path.write_text(text)
    host = mock.Mock(survey=mock.Mock(pod_ranges=addresses.pod_ranges(str(path))))
    assert pod_ranges(host, {"cluster-cidr": cluster}) == kept
    for damaged in (text[:90], "[]", '{"plugins": []}', '{"plugins": [{"ipam": {"ranges": [[{"subnet": "x"}]]}}]}'):
        path.write_text(damaged)
        assert addresses.pod_ranges(str(path)) == []
