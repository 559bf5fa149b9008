import itertools
import random
from ipaddress import ip_address, ip_network

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._model.network_policy import Allow, Isolated, NodeRules
from ansible_collections.slipway.k8s.plugins.module_utils._policy import config_maps, nftables, objects, rules
from hypothesis import given
from hypothesis import strategies as st
from unit.support import policies
from unit.support.policies import NAMESPACES, OUTSIDE, PODS, PORTS, PROTOCOLS, policy

ADDRESSES = {key: f"10.42.{number % 2}.{number + 2}" for number, key in enumerate(PODS)}


def written(key):
    item = policies.pod(key)
    item["metadata"]["uid"] = key
    item["spec"]["nodeName"] = f"n{PODS.index(key) % 2}"
    return {**item, "status": {"podIPs": [{"ip": ADDRESSES[key]}, {"ip": f"fd00:42::{PODS.index(key) + 2}"}]}}


RUNNING = [objects.pod(written(key)) for key in PODS]


def by_node(listed, pods=RUNNING, unknown=()):
    return rules.by_node(map(objects.policy, listed), pods, NAMESPACES, unknown)


def passes(nodes, source, target, protocol="TCP", port=80):
    """What the table does with a packet."""

    def holds(entry, address):
        ends = [ip_address(end) for end in entry.split("-")]
        return ends[0].version == ip_address(address).version and ends[0] <= ip_address(address) <= ends[-1]

    def allows(own, allow, peer):
        return (
            allow.protocol in ("", protocol)
            and (not allow.first_port or allow.first_port <= port <= allow.last_port)
            and (not allow.peers or any(holds(entry, peer) for entry in own.peers[allow.peers]))
        )

    ends = {"egress": (source, target), "ingress": (target, source)}
    return source == target or all(
        any(allows(own, allow, ends[pod.direction][1]) for allow in own.allowed[pod.allowed])
        for own in nodes.values()
        for pod in own.isolated
        if ends[pod.direction][0] in pod.addresses
    )


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_the_rules_allow_what_the_analyzer_says(first):
    ends = {**ADDRESSES, **{address: address for address in OUTSIDE}}
    pairs = [pair for pair in itertools.product(ends, ends) if not set(pair) <= set(OUTSIDE)]
    for seed in range(first, first + 50):
        listed = policies.random_policies(seed)
        nodes = by_node(listed)
        found = {
            (source, target, protocol, port)
            for (source, target), protocol, port in itertools.product(pairs, PROTOCOLS, PORTS)
            if passes(nodes, ends[source], ends[target], protocol, port)
        }
        assert found == policies.analyzed(listed), seed


@pytest.mark.parametrize("seed", range(20))
def test_the_rules_depend_on_no_order_and_survive_their_config_map(seed):
    listed = policies.random_policies(seed)
    nodes = by_node(listed)
    assert by_node(listed[::-1], random.Random(seed).sample(RUNNING, len(RUNNING))) == nodes
    for own in nodes.values():
        assert config_maps.Published("1", config_maps.pack(own)).rules == own


def test_a_node_learns_no_label_and_no_name_of_another_nodes_pod():
    nodes = by_node([policy("x", "p", {"matchLabels": {"pod": "a"}}, ingress=[{"from": [{"podSelector": {}}]}])])
    assert list(nodes) == ["n0"]
    assert "x/b" not in repr(nodes) and "tier" not in repr(nodes) and ADDRESSES["y/a"] not in repr(nodes)


def test_a_block_matches_pods_in_its_own_family_and_its_except_narrows_no_other_peer():
    block = {"ipBlock": {"cidr": "10.42.0.0/16", "except": ["10.42.1.0/24"]}}
    nodes = by_node([policy("x", "p", ingress=[{"from": [block, {"podSelector": {"matchLabels": {"pod": "b"}}}]}])])
    allowed = {key for key in PODS if passes(nodes, ADDRESSES[key], ADDRESSES["x/a"])}
    assert allowed == {*PODS[::2], "x/b"}
    assert passes(nodes, "fd00:42::3", "fd00:42::2") and not passes(nodes, "fd00:42::4", "fd00:42::2")


@pytest.mark.parametrize(("operator", "names"), [("Exists", "ab"), ("DoesNotExist", "c")])
def test_a_label_that_exists_is_looked_for_in_the_chosen_namespaces(operator, names):
    peer = {
        "namespaceSelector": {"matchLabels": {"team": "blue"}},
        "podSelector": {"matchExpressions": [{"key": "tier", "operator": operator}]},
    }
    nodes = by_node([policy("x", "p", ingress=[{"from": [peer]}])])
    assert [key for key in PODS[1:] if passes(nodes, ADDRESSES[key], "10.42.0.2")] == [f"z/{name}" for name in names]


def test_a_named_port_with_a_block_means_the_pods_in_that_block():
    rule = {"to": [{"ipBlock": {"cidr": "10.42.1.0/24"}}], "ports": [{"port": "main"}]}
    nodes = by_node([policy("x", "p", egress=[rule])])
    found = {(key, port) for key in PODS[1:] for port in PORTS if passes(nodes, "10.42.0.2", ADDRESSES[key], port=port)}
    assert found == {("x/b", 81), ("y/a", 80), ("z/b", 81)}


blocks = st.builds(lambda last, bits: f"10.0.0.{last}/{bits}", st.integers(0, 63), st.integers(25, 32))


@given(blocks, st.lists(blocks, max_size=5))
def test_a_blocks_ranges_hold_exactly_its_addresses_and_never_overlap(cidr, holes):
    [rule] = objects.policy(policy("x", "p", ingress=[{"from": [{"ipBlock": {"cidr": cidr, "except": holes}}]}])).rules[
        "ingress"
    ]
    found = [number for span in rule.peers[0].spans for number in range(span.first, span.last + 1)]
    left = set(ip_network(cidr, False)).difference(*(ip_network(hole, False) for hole in holes))
    assert found == sorted(map(int, left))


@pytest.mark.parametrize(
    ("cidr", "allowed"), [("010.042.000.000/16", True), ("10.42.0.9/16", True), ("10.42/16", False)]
)
def test_a_block_is_read_as_the_api_reads_it_or_allows_nothing(cidr, allowed):
    nodes = by_node([policy("x", "p", ingress=[{"from": [{"ipBlock": {"cidr": cidr}}]}])])
    assert passes(nodes, ADDRESSES["y/a"], ADDRESSES["x/a"]) is allowed


@pytest.mark.parametrize(
    ("part", "change"),
    [("spec", {"hostNetwork": True}), ("spec", {"nodeName": ""}), ("status", {"phase": "Succeeded"})],
)
def test_a_pod_whose_address_would_mislead_is_left_out(part, change):
    item = written("x/a")
    item[part].update(change)
    assert objects.pod(item) is None


def test_a_sandbox_without_its_pod_gets_no_traffic_where_there_is_a_policy():
    ghosts = [objects.Pod(space, "gone", "", "n0", {}, (), (f"10.42.0.{90 + n}",)) for n, space in enumerate("xy")]
    nodes = by_node([policy("x", "p", {"matchLabels": {"pod": "none"}}, ingress=[])], unknown=ghosts)
    assert not passes(nodes, "10.42.0.90", OUTSIDE[0]) and not passes(nodes, OUTSIDE[0], "10.42.0.90")
    assert passes(nodes, "10.42.0.91", OUTSIDE[0])


@given(st.text(max_size=400))
def test_no_name_changes_the_shape_of_the_table(name):
    def shape(pod):
        text = nftables.script(NodeRules([Isolated("ingress", pod, ["10.42.0.2"], 0)], [[Allow()]]), {}, "cni0")
        assert max(map(len, text.split())) < 256
        return [len(line.split()) for line in text.splitlines()], *map(text.count, '{}";#')

    assert shape(f"x/{name}") == shape("x/a")


def test_text_in_the_place_of_an_address_is_refused():
    with pytest.raises(SlipwayError, match="address"):
        nftables.script(NodeRules([Isolated("ingress", "x/a", ["1.1.1.1; flush ruleset"], 0)], [[]]), {}, "cni0")
