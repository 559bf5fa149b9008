import contextlib
import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths, systemd, waiting
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._kube import draining
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import Member
from ansible_collections.slipway.k8s.plugins.module_utils._model.removal_steps import RemoveMembers
from ansible_collections.slipway.k8s.plugins.module_utils._steps import remove_node


def pod(name, owner):
    owners = [{"kind": owner, "controller": True}] if owner else []
    return {
        "metadata": {"name": name, "namespace": "shop", "uid": name, "labels": {"app": name}, "ownerReferences": owners}
    }


class OneNode:
    def __init__(self, *pods, ready="True", cordoned=False):
        status = {"conditions": [{"type": "Ready", "status": ready}]}
        self.node = {"metadata": {"annotations": {}}, "spec": {"unschedulable": cordoned}, "status": status}
        self.pods = {each["metadata"]["name"]: each for each in pods}

    def get(self, path):
        return self.node

    def patch(self, path, body):
        self.node["metadata"]["annotations"].update(body["metadata"]["annotations"])
        self.node["spec"].update(body["spec"])

    def items(self, path):
        budgets = [
            {"metadata": {"name": f"keep-{app}"}, "spec": {"selector": {"matchLabels": {"app": app}}}}
            for app in ("db", "other")
        ]
        return budgets if path.endswith("budgets") else list(self.pods.values())

    def create(self, path, body):
        if body["metadata"]["name"] == "db":
            raise ApiError("refused", 429)
        del self.pods[body["metadata"]["name"]]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(waiting.time, "sleep", lambda seconds: None)


@pytest.mark.parametrize(("returning", "staying"), [(True, {"logs", "bare"}), (False, {"logs"})])
def test_what_a_drain_leaves(returning, staying):
    api = OneNode(pod("web", "ReplicaSet"), pod("logs", "DaemonSet"), pod("bare", ""))
    draining.drain(api, ["a1"], "reboot", 60, Outcome(), returning=returning)
    assert set(api.pods) == staying and api.node["spec"]["unschedulable"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_blocked_drain_names_pod_and_budget_and_lifts_only_its_own_cordon(by_hand):
    api = OneNode(pod("db", "StatefulSet"), cordoned=by_hand)
    with pytest.raises(SlipwayError, match=r"pod shop/db is held by the PodDisruptionBudget keep-db\."):
        draining.drain(api, ["a1"], "reboot", 0, Outcome(), returning=True)
    assert bool(api.node["spec"]["unschedulable"]) == by_hand


def test_a_pod_that_comes_back_to_the_cordoned_node_is_evicted_once():
    class Tolerating(OneNode):
        def create(self, path, body):
            name = body["metadata"]["name"]
            super().create(path, body)
            self.pods[f"{name}+"] = pod(f"{name}+", "ReplicaSet")

    api, outcome = Tolerating(pod("operator", "ReplicaSet")), Outcome()
    draining.drain(api, ["a1"], "reboot", 1, outcome, returning=True)
    assert outcome.changes == ["cordon a1", "evict pod shop/operator"]


def test_no_budget_holds_a_dead_node():
    api = OneNode(pod("db", "StatefulSet"), ready="Unknown")
    draining.drain(api, ["a1"], "remove_node", 0, Outcome(), returning=False)
    assert api.node["spec"]["unschedulable"]


@pytest.mark.parametrize(
    ("operator", "values", "expected"),
    [
        ("In", ["db"], True),
        ("NotIn", ["db"], False),
        ("NotIn", ["web"], True),
        ("Exists", [], True),
        ("DoesNotExist", [], False),
    ],
)
def test_selectors(operator, values, expected):
    selector = {"matchExpressions": [{"key": "app", "operator": operator, "values": values}]}
    assert draining.selects(selector, {"app": "db"}) == expected


class Servers:
    """etcd, the API and systemd of three servers, of which s3 leaves."""

    endpoints = ("s1",)

    def __init__(self, monkeypatch, down=()):
        self.listed = {name: Member(name, name, name, name, False) for name in ("s1", "s2", "s3")}
        self.data = {"members": json.dumps({name: f"{name}:6443" for name in self.listed})}
        self.down, self.events = down, []
        monkeypatch.setattr(remove_node.Etcd, "of", lambda access: self)
        monkeypatch.setattr(remove_node, "admin_api", lambda access: self)
        monkeypatch.setattr(remove_node, "cluster_lock", lambda *arguments: contextlib.nullcontext())
        monkeypatch.setattr(systemd, "stop", self.events.append)
        monkeypatch.setattr(systemd, "units", lambda names: dict.fromkeys(names, systemd.Unit()))

    def expel(self):
        spec = RemoveMembers(Access(node_name="s3"), 60, nodes=["s3"], members=["s3"], own=True, drained=[])
        return remove_node.expel(spec, False)

    def at(self, endpoint):
        return self

    def members(self):
        return list(self.listed.values())

    def healthy(self, member):
        return member.name not in self.down

    def call(self, *words):
        self.events.append(" ".join(words))
        if words[0] == "member":
            if self.events.count(self.events[-1]) == 1:
                raise SlipwayError("etcdserver: unhealthy cluster")
            del self.listed[words[2]]

    def get(self, path):
        assert path == paths.CLUSTER_RECORD
        return {"metadata": {"resourceVersion": "1"}, "data": self.data}

    def patch(self, path, body):
        self.events.append("unlist")
        self.data.update(body["data"])


def test_a_server_is_unlisted_and_stopped_before_it_leaves_etcd(monkeypatch):
    servers = Servers(monkeypatch)
    servers.expel()
    assert servers.events[0] == "unlist"
    assert servers.events[-4:] == ["slipway-kube-apiserver.service", "move-leader s1", *["member remove s3"] * 2]
    assert json.loads(servers.data["servers"]) == ["s1:6443", "s2:6443"]
    assert not servers.expel().changes


def test_a_server_that_died_since_the_plan_stops_the_removal(monkeypatch):
    servers = Servers(monkeypatch, down=["s2"])
    with pytest.raises(SlipwayError, match="no quorum"):
        servers.expel()
    assert not servers.events
