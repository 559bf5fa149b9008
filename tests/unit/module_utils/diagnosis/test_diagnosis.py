import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._diagnosis import dns_spread, links, redaction
from ansible_collections.slipway.k8s.plugins.module_utils._model.status_steps import Link
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509
from ansible_collections.slipway.k8s.plugins.module_utils._steps import verify
from hypothesis import given
from hypothesis import strategies as st

VXLAN = {"backend": "vxlan", "port": 8472}
KEY = x509.new_key()


@given(st.integers(3, 40), st.data())
def test_the_one_node_that_fails_both_its_neighbours_is_named_alone(size, data):
    ring = [f"n{number}" for number in range(size)]
    bad = data.draw(st.integers(0, size - 1))
    failed = {node: [] for node in ring}
    failed[ring[bad - 1]].append("next")
    failed[ring[(bad + 1) % size]].append("previous")
    [line] = verify.diagnose(ring, {node: [*calls, "service", "name"] for node, calls in failed.items()})
    assert line.startswith(f"{ring[bad]}: its pods and")


@given(st.sets(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef"))))
def test_every_failing_pair_is_explained_and_no_other_node_is_named(pairs):
    named = {node for names in links.blame(pairs) for node in names}
    assert all(named & set(pair) for pair in pairs) and named <= {node for pair in pairs for node in pair}


@pytest.mark.parametrize(
    ("backend", "link", "said"),
    [
        ("vxlan", Link("a", "b", False, False), "UDP port 8472"),
        ("vxlan", Link("a", "b", True, False), "checksum offload"),
        ("vxlan", Link("a", "b", True, True, 1450), "MTU below 1500"),
        ("vxlan", Link("a", "b", False, True), ""),
        ("host-gw", Link("a", "b", False, False), ""),
    ],
)
def test_what_is_lost_tells_the_cause_and_a_host_that_ignores_pings_is_no_fault(backend, link, said):
    found = links.problems([link], {**VXLAN, "backend": backend})
    assert [line.startswith("a or b: ") and said in line for line in found] == [True] * bool(said)


@pytest.mark.parametrize(
    "text",
    [
        f"loaded {KEY}",
        f"loaded {KEY!r}",
        "".join(f"Jan 1 s1 unit[1]: {line}\n" for line in KEY.splitlines()),
        'err="container &Container{Name:a,Env:[]EnvVar{EnvVar{Name:A,Value:canary,},},} start failed in pod a: why"',
        '"Response Body" body=<\n\t{"data": "canary"}\n >',
        "Authorization: Bearer canary.abc",
        "proxy http://someone:canary@proxy:3128",
        "ExecStart=/bin/program --oidc-client-secret=canary --v=2",
        "the host's own is canary-of-the-host",
    ],
)
def test_a_secret_is_taken_out_of_a_log_and_the_lines_round_it_stay(text):
    redacted = redaction.redact(f"before\n{text}\nafter\n", ["canary-of-the-host"])
    assert "canary" not in redacted and KEY.splitlines()[1] not in redacted
    assert redacted.startswith("before\n") and redacted.endswith("\nafter\n")


def node(name, *taints):
    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    return {
        "metadata": {"name": name},
        "spec": {"taints": [{"key": key, "effect": "NoSchedule"} for key in taints]},
        "status": status,
    }


@pytest.mark.parametrize(
    ("places", "other", "crowded"),
    [
        ("aa", node("b"), "a"),
        ("ab", node("b"), ""),
        ("a", node("b"), ""),
        ("aa", node("b", "gpu"), ""),
        ("aa", node("b", "known"), "a"),
    ],
)
def test_dns_is_crowded_only_if_another_node_could_take_a_pod(places, other, crowded):
    pods = [
        {"metadata": {"name": "dns"}, "spec": {"nodeName": place, "tolerations": [{"key": "known"}]}}
        for place in places
    ]
    assert dns_spread.crowded_node(pods, [node("a"), other]) == crowded
