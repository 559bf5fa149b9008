"""A playbook that lists the roles itself is told of one that it left out."""

import pytest
from ansible import constants
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import role_order, run_state
from unit.support import builders


@pytest.fixture(autouse=True)
def own_run(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))


def begin(surveys, variables=None):
    run_state.put({"selected": list(surveys)}, "inventory")
    run_state.save_plan(builders.plan(surveys, variables))


def test_a_role_needs_preflight():
    with pytest.raises(SlipwayError, match=r"slipway\.k8s\.preflight"):
        role_order.require_plan()
    begin(builders.fresh_hosts("s1"))
    role_order.require_plan()


def test_a_server_needs_the_role_agent_too():
    begin(builders.fresh_hosts("s1", "a1"))
    run_state.put({}, "outputs", "a1", "node_start")
    with pytest.raises(SlipwayError, match=r"^s1: .*slipway\.k8s\.agent"):
        role_order.require_hosts_done()


def test_a_change_needs_the_roll_except_where_the_host_has_failed():
    begin(builders.cluster("s1", "a1"), {"slipway_config": {"kubelet-arg": "max-pods=99"}})
    for host in ("s1", "a1"):
        run_state.put({}, "outputs", host, "node_start")
    with pytest.raises(SlipwayError, match=r"s1.*slipway\.k8s\.roll"):
        role_order.require_hosts_done()
    run_state.put({}, "outputs", "s1", "roll")
    run_state.set_failed("a1")
    role_order.require_hosts_done()
