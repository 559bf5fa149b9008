"""A pod on a node that is off does not hold up a rollout of Slipway's own pods."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import key_dependents
from ansible_collections.slipway.k8s.plugins.module_utils._kube.rollouts import UNREACHABLE, replace_unreachable_pods
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.access_steps import AdvanceRotation
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_state import SERVICE_ACCOUNTS, Rotation

PODS = "/api/v1/namespaces/kube-system/pods"
OFF = {"key": UNREACHABLE, "effect": "NoSchedule"}
BY_DEFAULT = {"key": UNREACHABLE, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}


def pod(name, node, tolerations=(BY_DEFAULT,), **metadata):
    volumes = [{"projected": {"sources": [{"serviceAccountToken": {}}]}}]
    return {
        "metadata": {"namespace": "kube-system", "name": name, "creationTimestamp": "1", **metadata},
        "spec": {"nodeName": node, "tolerations": tolerations, "volumes": volumes},
    }


class Cluster:
    """Its old pod on s1 stops only when the new one on a1 has been replaced."""

    def __init__(self, taints, new):
        self.taints, self.pods, self.deleted = taints, [pod("old", "s1"), new], []

    def items(self, path):
        if path == "/api/v1/nodes":
            taints = {"s1": [], "a1": self.taints}
            return [{"metadata": {"name": name}, "spec": {"taints": taints[name]}} for name in taints]
        if path == key_dependents.DEPLOYMENTS:
            labels = {"k8s-app": "kube-dns"}
            spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}
            return [{"metadata": {"name": "coredns"}, "spec": spec}]
        return list(self.pods)

    def pages(self, path):
        yield {"items": self.pods}

    def get(self, path):
        return {"metadata": {"creationTimestamp": "2"}}

    def patch(self, path, body):
        pass

    def delete(self, path):
        self.deleted.append(path)
        self.pods = []


@pytest.mark.parametrize(
    ("taints", "new", "replaced"),
    [
        ([OFF], pod("new", "a1"), True),
        ([], pod("new", "a1"), False),
        ([{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}], pod("new", "a1"), False),
        ([{**OFF, "effect": "NoExecute"}], pod("new", "a1"), False),
        ([OFF], pod("new", None), False),
        ([OFF], pod("new", "a1", deletionTimestamp="3"), False),
        ([OFF], pod("new", "a1", [OFF]), False),
        ([OFF], pod("new", "a1", [{"operator": "Exists"}]), False),
    ],
)
def test_a_pod_is_replaced_only_if_the_next_one_goes_elsewhere(taints, new, replaced):
    cluster = Cluster(taints, new)
    replace_unreachable_pods(cluster, cluster.pods, cluster.items("/api/v1/nodes"), Outcome())
    assert cluster.deleted == ([f"{PODS}/new"] if replaced else [])


def test_a_rotation_does_not_wait_for_a_new_pod_on_a_node_that_is_off(monkeypatch):
    cluster, outcome = Cluster([OFF], pod("new", "a1", creationTimestamp="3")), Outcome()
    monkeypatch.setattr(key_dependents, "admin_api", lambda access: cluster)
    spec = AdvanceRotation(Access(), 2, SERVICE_ACCOUNTS, 0, False)
    key_dependents.restart_own_pods(spec, Rotation(SERVICE_ACCOUNTS, "id", 0, []), outcome)
    assert cluster.deleted == [f"{PODS}/new"] and not outcome.notices
