import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.users import User
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.access.vip import Vip
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve
from hypothesis import given
from hypothesis import strategies as st
from unit.support.site_ca import Certificate

ROOT = Certificate("root")
OWN = Certificate("cluster", ROOT)
ALICE = {"name": "alice", "role": "view"}


def settings(**variables):
    return resolve("s1", "server", variables, {}, {})


@pytest.mark.parametrize(
    "written",
    [
        [{**ALICE, "namespaces": ["b", "a"]}],
        {**ALICE, "namespaces": "a, b", "lifetime": "90d"},
        "\ufeff# people\r\n---\r\n- name: alice\r\n  role: view\r\n  namespaces: [a, b]\r\n",
        json.dumps([{**ALICE, "namespaces": ["a", "b", "a"]}]),
    ],
)
def test_users_are_read_however_they_are_written(written):
    assert settings(slipway_users=written).variables.users == (User("alice", "view", ["a", "b"], 90 * 86400),)


@pytest.mark.parametrize(("written", "users"), [([], ()), ("[]", ()), (None, None), ("", None)])
def test_only_an_empty_list_removes_the_users(written, users):
    assert settings(slipway_users=written).variables.users == users


@pytest.mark.parametrize("written", ["192.0.2.10", {"address": "192.0.2.10"}, "address: 192.0.2.10\r\n"])
def test_a_floating_address_gives_its_router_id(written):
    assert settings(slipway_api_vip=written).variables.api_vip == Vip("192.0.2.10", "", 10)


def test_a_ca_is_read_in_any_order_and_with_any_line_ends():
    mangled = {
        "certificate": (ROOT.text + OWN.text).replace("\n", "\r\n"),
        "key": "\ufeff" + OWN.key.replace("\n", " "),
    }
    found = settings(slipway_ca=mangled).variables.ca
    assert found == settings(slipway_ca=OWN.variable).variables.ca and found.chain == OWN.chain


@pytest.mark.parametrize(
    ("name", "written", "said"),
    [
        ("users", [{**ALICE, "name": "system:admin"}], "keeps for itself"),
        ("users", [{**ALICE, "name": "Slipway:admin"}], "keeps for itself"),
        ("users", [{**ALICE, "name": "a/b"}], "not a user's name"),
        ("users", [{**ALICE, "namespaces": []}], "namespaces is empty"),
        ("users", [{**ALICE, "namespace": "a"}], "namespaces"),
        ("users", [{"name": "alice"}], "no role"),
        ("users", [ALICE, ALICE], "listed twice"),
        ("users", ["alice"], "not a mapping"),
        ("api_vip", "192.0.2.10/24", "without a prefix"),
        ("api_vip", "fd00::1", "IPv4"),
        ("api_vip", {"address": "192.0.2.10", "interface": "eth0 }"}, "interface's name"),
        ("api_vip", {"address": "192.0.2.10", "router_id": 256}, "1 to 255"),
        ("rotate", "secret", "Did you mean secrets"),
        ("ca", {**OWN.variable, "key": Certificate("other").key}, "not that of the certificate"),
        ("ca", Certificate("old", ROOT, days=-1).variable, "Certificate 1 expired"),
        ("ca", Certificate("below", Certificate("old", days=-1)).variable, "Certificate 2 expired"),
        ("ca", Certificate("leaf", ROOT, is_ca=False).variable, "not that of a CA"),
        ("ca", {**OWN.variable, "key": OWN.key[:150]}, "not a private key"),
        ("ca", {"certificate": OWN.chain}, "needs both"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_value_gets_one_fault_with_its_cause_and_no_key(name, written, said):
    [fault] = settings(**{f"slipway_{name}": written}).faults
    assert fault.variable == f"slipway_{name}" and said in f"{fault.problem} {fault.remedy}"
    assert OWN.key.splitlines()[1] not in str(fault)


keys = st.sampled_from(["name", "role", "namespaces", "lifetime", "address", "router_id", "certificate", "key"])
leaves = st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["view", OWN.text, OWN.key])
anything = st.recursive(leaves, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner), max_leaves=6)


@given(st.sampled_from(["users", "user", "api_vip", "ca", "rotate"]), anything)
def test_no_value_gives_a_traceback(name, written):
    assert {fault.variable for fault in settings(**{f"slipway_{name}": written}).faults} <= {f"slipway_{name}"}
