from ipaddress import IPv4Network

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._services.sync_peers import Node, choose
from hypothesis import given
from hypothesis import strategies as st

CLUSTER, OWN = IPv4Network("10.42.0.0/16"), IPv4Network("10.42.1.0/24")
RANGES = st.builds("10.{}.{}.0/{}".format, st.sampled_from([42, 42, 43]), st.integers(0, 15), st.integers(21, 25))


def route(*nodes, external=False):
    return choose(nodes, "me", "192.0.2.1", OWN, CLUSTER, external)


@given(st.lists(RANGES | st.text(max_size=4), max_size=12))
def test_a_range_is_routed_exactly_if_it_is_inside_and_no_older_one_is_in_its_way(ranges):
    nodes = [Node(f"{age:02}", f"n{99 - age}", cidr, ("192.0.2.2",), ()) for age, cidr in enumerate(ranges)]
    expected = {"me": OWN}
    for node in (node for node in nodes if node.pod_cidr.startswith("10.42.")):
        claim = IPv4Network(node.pod_cidr, strict=False)
        if not any(map(claim.overlaps, expected.values())):
            expected[node.name] = claim
    peers, problems = route(*reversed(nodes))
    assert {"me": OWN, **{peer.name: peer.pod_range for peer in peers}} == expected
    assert len(peers) + len(problems) == len(list(filter(None, ranges)))


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "0.0.0.0", "224.0.0.1", "10.42.5.5", "192.0.2.1", "2001:db8::2", "a\nb"]
)
def test_an_unusable_address_is_reported(address):
    peers, problems = route(Node("", "odd", "10.42.2.0/24", (address,), ()))
    assert not peers
    assert "Node odd is not routed" in problems[0]


def test_external_addresses_are_used_on_request_where_they_exist():
    both = Node("", "a", "10.42.2.0/24", ("192.0.2.2",), ("198.51.100.2",))
    plain = Node("", "b", "10.42.3.0/24", ("192.0.2.3",), ())
    assert [peer.address for peer in route(both, plain)[0]] == ["192.0.2.2", "192.0.2.3"]
    assert [peer.address for peer in route(both, plain, external=True)[0]] == ["198.51.100.2", "192.0.2.3"]
