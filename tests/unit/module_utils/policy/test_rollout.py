import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.network_policy import (
    Allow,
    Isolated,
    NodeRules,
    Sandbox,
)
from ansible_collections.slipway.k8s.plugins.module_utils._policy import config_maps, objects, pod_addresses
from ansible_collections.slipway.k8s.plugins.module_utils._policy.rollout import PATIENCE, Owner, Rollout, Version
from hypothesis import given
from hypothesis import strategies as st

ADDRESS = "10.42.1.5"
RANGES = {"client": [objects.span("10.42.1.0/24")], "db": [objects.span("10.42.2.0/24")]}


def sandbox(uid, *addresses):
    return Sandbox(f"of-{uid}", "x", uid, uid, list(addresses or [ADDRESS]))


def pod(uid, node="client", *addresses):
    return objects.Pod("x", uid, uid, node, {}, (), addresses)


def allowing(name, when, uid, address=ADDRESS):
    """The rules of the node db, which let this pod of the node client in. Without a UID they let none in."""
    own = NodeRules([Isolated("ingress", "x/db", ["10.42.2.2"], 0)], [[Allow("0")]], {"0": [address] if uid else []})
    return Version(name, when, own, {address: Owner("client", uid)} if uid else {})


def starts(rollout, uid, now):
    return rollout.admitted({"client": [sandbox(uid)]}, rollout.in_rules(now), now)["client"] == [f"of-{uid}"]


@pytest.fixture
def rollout():
    rollout = Rollout()
    rollout.wanted("db", allowing("1", 0, "old"))
    rollout.confirmed("db", "1")
    return rollout


def test_a_pod_starts_when_the_other_node_has_its_address_though_newer_rules_are_on_their_way():
    rollout = Rollout()
    rollout.wanted("db", allowing("1", 0, "new"))
    assert not starts(rollout, "new", 0) and rollout.waits
    rollout.wanted("db", allowing("2", 1, "new"))
    rollout.confirmed("db", "1")
    assert starts(rollout, "new", 1)


def test_a_node_that_is_away_is_not_waited_for():
    rollout = Rollout()
    rollout.wanted("db", allowing("1", 0, "new"))
    assert not starts(rollout, "new", PATIENCE) and starts(rollout, "new", PATIENCE + 1)


def test_an_address_is_not_used_again_while_any_node_has_it_for_another_pod(rollout):
    rollout.wanted("db", allowing("2", 10, ""))
    assert not starts(rollout, "new", 10) and not starts(rollout, "new", 1000)
    assert rollout.in_rules(1000) == {"client": {ADDRESS: "old"}}
    rollout.confirmed("db", "2")
    assert starts(rollout, "new", 1000)


def test_an_address_passes_at_once_between_pods_with_the_same_rights(rollout):
    rollout.wanted("db", allowing("1", 10, "new"))
    assert starts(rollout, "new", 10)


def test_a_node_that_stays_away_holds_no_more_and_more_addresses(rollout):
    for second in range(10, 200):
        rollout.wanted("db", allowing(str(second), second, f"pod-{second}", f"10.42.1.{second}"))
    assert len(rollout.in_rules(200)["client"]) <= PATIENCE + 2
    rollout.keep_only([])
    assert rollout.in_rules(200) == {}


def test_the_newest_sandbox_has_an_address_whatever_a_status_says():
    pods = [pod("first", "client", ADDRESS), pod("second"), pod("third"), pod("earlier", "client", "10.42.1.9")]
    found = pod_addresses.assign(pods, {"client": [sandbox("second"), sandbox("third")]}, RANGES)
    assert {each.uid: each.addresses for each in found.pods if each.addresses} == {
        "third": (ADDRESS,),
        "earlier": ("10.42.1.9",),
    }


texts = st.lists(st.sampled_from([ADDRESS, "10.42.2.2", "10.42.2.3", "192.0.2.1", "", "10.42.1.5 ", "\0", "::1%a"]))


@given(texts, texts, st.sampled_from(["own", "db", "none"]))
def test_a_node_takes_no_address_outside_its_range_and_no_pod_of_another_node(status, claimed, uid):
    honest = pod("db", "db", "10.42.2.2")
    claims = {"client": [Sandbox("1", "x", uid, uid, claimed)]}
    found = pod_addresses.assign([pod("own", "client", *status), honest], claims, RANGES)
    others = [address for each in (*found.pods, *found.unknown) if each != honest for address in each.addresses]
    assert honest in found.pods and others in ([], [ADDRESS])


def test_of_two_nodes_with_one_range_the_older_has_it():
    cidrs = {"old": "10.42.1.0/24", "wide": "10.42.0.0/20", "outside": "10.9.0.0/24", "next": "10.42.2.0/24"}
    nodes = [objects.Node(str(age), name, "", (objects.span(cidr),)) for age, (name, cidr) in enumerate(cidrs.items())]
    assert list(pod_addresses.trusted_ranges(nodes[::-1], [objects.span("10.42.0.0/16")])) == ["old", "next"]


values = st.recursive(st.none() | st.integers() | st.text(max_size=2), st.lists, max_leaves=3)
claims = st.fixed_dictionaries(dict.fromkeys(("id", "namespace", "name", "uid", "addresses"), values))


@given(st.fixed_dictionaries({"applied": values, "sandboxes": values | st.lists(claims, max_size=2)}) | values)
def test_no_report_stops_the_servers(written):
    report = config_maps.report({"data": {"report": json.dumps(written)}})
    assert isinstance(report.applied, str)
    assert pod_addresses.assign([], {"client": report.sandboxes}, RANGES) == ([], [])
