"""A playbook that lists the roles itself is told of one that it left out."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import role_order, run_state, steps
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

pytestmark = pytest.mark.usefixtures("own_run")


def begin(surveys, variables=None):
    run_state.put(run_state.Inventory({name: builders.role(name) for name in surveys}, list(surveys)), "inventory")
    run_state.save_plan(builders.plan(surveys, variables))


def test_a_role_needs_preflight():
    with pytest.raises(SlipwayError, match=r"slipway\.k8s\.preflight"):
        role_order.require_plan()
    begin(builders.fresh_hosts("s1"))
    role_order.require_plan()


def test_a_server_needs_the_role_agent_too():
    begin(builders.fresh_hosts("s1", "a1"))
    steps.set_done(Task.NODE_START, "a1", {})
    with pytest.raises(SlipwayError, match=r"^s1: .*slipway\.k8s\.agent"):
        role_order.require_hosts_done()


def test_a_change_needs_the_rolling_restart_except_where_the_host_has_failed():
    begin(builders.cluster("s1", "a1"), {"slipway_config": {"kubelet-arg": "max-pods=99"}})
    for host in ("s1", "a1"):
        steps.set_done(Task.NODE_START, host, {})
    with pytest.raises(SlipwayError, match=r"s1.*slipway\.k8s\.roll"):
        role_order.require_hosts_done()
    steps.set_done(Task.RESTART, "s1", {})
    run_state.set_failed("a1")
    role_order.require_hosts_done()
