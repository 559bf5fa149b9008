"""A Node's labels and taints."""

from ansible_collections.slipway.k8s.plugins.module_utils._kube import nodes
from ansible_collections.slipway.k8s.plugins.module_utils._model.node_steps import WantedNode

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
