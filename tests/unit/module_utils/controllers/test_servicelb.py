from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._controllers import servicelb
from ansible_collections.slipway.k8s.plugins.module_utils._controllers.servicelb_addresses import (
    Cluster,
    Node,
    Service,
    decide,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.packaged import PORTS, PortReport
from hypothesis import given
from hypothesis import strategies as st

PORT_NAMES = ["22/TCP", "80/TCP", "80/UDP", "443/TCP"]
FREE = PortReport(dict.fromkeys(PORT_NAMES, ""))
RECORDED = {name: [f"192.0.2.{number}", f"2001:db8::{number}"] for number, name in enumerate("abc", 1)}
CLUSTER = Cluster(RECORDED, {"22/TCP": "SSH"}, ["10.42.0.0/16"])
NODES = [Node(name, True, addresses, report=FREE) for name, addresses in RECORDED.items()]
WEB = Service("default", "web", ports=["80/TCP"])

some_ports = st.lists(st.sampled_from(PORT_NAMES), min_size=1, unique=True)
services = st.lists(
    st.builds(
        Service,
        st.just("default"),
        st.sampled_from("pqrs"),
        created=st.sampled_from("123"),
        ports=some_ports,
        families=st.sampled_from([(4,), (6,), (6, 4)]),
        local=st.booleans(),
    ),
    unique_by=lambda service: service.name,
)
endpoints = st.dictionaries(st.sampled_from([f"default/{name}" for name in "pqrs"]), st.sets(st.sampled_from("abc")))
claimed = st.lists(st.sampled_from([*(each for own in RECORDED.values() for each in own), "10.42.0.1", "", "::1"]))
reports = st.builds(PortReport, st.dictionaries(st.sampled_from(PORT_NAMES), st.sampled_from(["", "SSH"])), claimed)
liars = st.builds(Node, st.just("a"), st.booleans(), claimed, claimed, reports)


def addresses(service=WEB, nodes=NODES, cluster=CLUSTER):
    return decide([service], nodes, {}, cluster)[service.key].addresses


@given(services, endpoints, liars)
def test_no_port_is_given_twice_and_none_that_is_held_or_reserved(listed, serving, first):
    decisions = decide(listed, [first, *NODES[1:]], serving, CLUSTER)
    taken = [(address, port) for each in listed for address in decisions[each.key].addresses for port in each.ports]
    assert len(taken) == len(set(taken))
    assert "22/TCP" not in {port for __, port in taken}
    assert all(first.report.holders[port] == "" for address, port in taken if address in RECORDED["a"])


@given(services, endpoints, liars)
def test_a_node_adds_no_address_and_withdraws_no_other_node(listed, serving, liar):
    honest, found = (decide(listed, [first, *NODES[1:]], serving, CLUSTER) for first in (NODES[0], liar))
    for key, decision in found.items():
        assert set(decision.addresses) - set(RECORDED["a"]) == set(honest[key].addresses) - set(RECORDED["a"])


@given(services, endpoints, st.randoms())
def test_the_order_of_the_lists_does_not_matter(listed, serving, random):
    shuffled = random.sample(listed, len(listed)), random.sample(NODES, len(NODES))
    assert decide(*shuffled, serving, CLUSTER) == decide(listed, NODES, serving, CLUSTER)


def test_the_oldest_service_keeps_a_port_even_while_it_has_no_pod():
    old, new = replace(WEB, name="z", created="1", local=True), replace(WEB, created="2", published=["192.0.2.1"])
    decision = decide([new, old], NODES, {}, CLUSTER)[new.key]
    assert not decision.addresses
    assert "older Service default/z on a, b, c" in decision.warning[1]


def test_families_come_in_the_services_order():
    assert addresses(replace(WEB, families=(6, 4)), NODES[:1]) == ["2001:db8::1", "192.0.2.1"]


@pytest.mark.parametrize(
    ("local", "expected"), [(["198.51.100.1"], ["198.51.100.1"]), ([], ["198.51.100.1", "192.0.2.1"])]
)
def test_behind_nat_the_internal_address_is_published_too(local, expected):
    node = replace(NODES[0], external=["198.51.100.1"], report=replace(FREE, local=local))
    assert addresses(WEB, [node], replace(CLUSTER, recorded={"a": ["192.0.2.1", "198.51.100.1"]})) == expected


@pytest.mark.parametrize("address", ["127.0.0.1", "169.254.169.254", "10.42.0.9", "0.0.0.0", "node.example"])
def test_a_recorded_address_that_is_no_hosts_is_not_published(address):
    assert addresses(WEB, [replace(NODES[0], internal=[address])], replace(CLUSTER, recorded={"a": [address]})) == []


def test_a_node_port_is_not_taken():
    other = Service("default", "other", balanced=False, node_ports=["80/TCP"])
    assert "node port of the Service default/other" in decide([WEB, other], NODES, {}, CLUSTER)[WEB.key].warning[1]


@pytest.mark.parametrize("text", ["[1]", "{", '{"holders": 7}', "[" * 100_000], ids=range(4))
def test_a_report_of_any_form_is_read_as_none(text):
    assert servicelb.node_summary({"metadata": {"name": "a", "annotations": {PORTS: text}}}).report == PortReport()
