"""A rotation of the administrators does not end kubeadm's admin.conf under a pod that uses it."""

from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import key_dependents
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.access_steps import AdvanceRotation


def notices(monkeypatch, path, force=False):
    volumes = [{"emptyDir": {}}, {"hostPath": {"path": path}}]
    pod = {"metadata": {"namespace": "kube-system", "name": "kube-vip-s1"}, "spec": {"volumes": volumes}}
    monkeypatch.setattr(key_dependents, "admin_api", lambda access: SimpleNamespace(items=lambda path: [pod]))
    outcome = Outcome()
    key_dependents.insist_on_unused_admin_conf(AdvanceRotation(Access(), 1, "admins", 0, force), outcome)
    return outcome.notices


def test_the_run_stops_and_names_the_pod_unless_it_is_forced(monkeypatch):
    with pytest.raises(SlipwayError, match="kube-system/kube-vip-s1"):
        notices(monkeypatch, "/etc/kubernetes/admin.conf")
    assert "kube-vip-s1" in notices(monkeypatch, "/etc/kubernetes/admin.conf", force=True)[0]
    assert notices(monkeypatch, "/etc/kubernetes/super-admin.conf") == []
