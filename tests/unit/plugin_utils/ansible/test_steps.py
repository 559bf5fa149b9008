"""A planned step at its turn: how it is found, what is filled in, and what is said if its turn never comes."""

from dataclasses import replace

import pytest
from ansible.errors import AnsibleError
from ansible_collections.slipway.k8s.plugins.lookup._module_call import LookupModule
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import TryPrograms
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import (
    EstablishIdentity,
    RequestKeys,
    ShareKeys,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.node_steps import (
    Admit,
    UncordonAfterFailure,
    WaitForNodes,
)
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import role_order, run_state, steps
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state import inputs, tasks
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.controller_steps import ModuleCall
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.model import Plan, Step
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task

pytestmark = pytest.mark.usefixtures("own_run")

IDENTITY = EstablishIdentity("/data", ["192.0.2.11:6443"], ca=inputs.output_of(Task.ADMIT, "ca"), renew=True)
NOT_PLANNED = {"planned": False, "arguments": {}, "secret": False}


def test_a_step_is_found_by_its_name_and_an_unknown_name_fails():
    assert all(tasks.named(task.value) is task for task in Task)
    with pytest.raises(SlipwayError, match="no step named 'provison'"):
        tasks.named("provison")


def test_an_earlier_steps_output_is_filled_in_and_the_rest_is_kept():
    steps.set_done(Task.ADMIT, "s1", {"ca": "hash"})
    assert steps.filled_in(IDENTITY, check_mode=False) == replace(IDENTITY, ca="hash")


def test_an_output_is_empty_in_check_mode_and_otherwise_must_be_there():
    assert steps.filled_in(IDENTITY, check_mode=True).ca == ""
    with pytest.raises(SlipwayError, match="The step admit on the servers has not run"):
        steps.filled_in(IDENTITY, check_mode=False)


def test_outputs_are_gathered_from_each_host_that_has_not_failed():
    receivers = inputs.outputs_of(Task.KEYS_REQUEST, "public_key", ["s2", "s3"])
    share = ShareKeys("/data", create=True, bootstrap=None, encryption_provider="", receivers=receivers)
    steps.set_done(Task.KEYS_REQUEST, "s2", {"public_key": "of s2"})
    with pytest.raises(SlipwayError, match="The step keys_request on s3 has not run"):
        steps.filled_in(share, check_mode=False)
    run_state.set_failed("s3")
    assert steps.filled_in(share, check_mode=False).receivers == {"s2": "of s2"}


def test_the_failed_hosts_and_the_node_tool_come_from_the_run():
    run_state.set_failed("a1")
    run_state.put("base64", "node_tool")
    wait = WaitForNodes(Access(), timeout=1, nodes=[], absent=inputs.failed_hosts())
    assert steps.filled_in(wait, check_mode=False).absent == ["a1"]
    assert steps.value_of(inputs.node_tool(), check_mode=False) == "base64"


def test_a_planned_step_that_never_ran_is_named_unless_its_host_has_failed():
    own = {Task.KEYS_REQUEST: Step(RequestKeys()), Task.TRY_OUT: Step(TryPrograms([]))}
    run_state.save_plan(Plan(steps={"s1": own, "s2": own}, cluster_steps={Task.ADMIT: Step(Admit(Access(), 1))}))
    steps.set_done(Task.KEYS_REQUEST, "s1", {})
    run_state.set_failed("s2")
    with pytest.raises(SlipwayError) as raised:
        role_order.require_all_done()
    assert str(raised.value).splitlines()[1:] == ["- try_out on s1", "- admit on the servers"]
    steps.set_done(Task.TRY_OUT, "s1", {})
    steps.set_done(Task.ADMIT, "s1", {})
    role_order.require_all_done()


def test_a_public_module_and_a_step_for_failures_are_not_missed():
    own = {Task.ETCD_CONFIG: Step(ModuleCall({})), Task.UPGRADE_GIVE_BACK: Step(UncordonAfterFailure(Access(), "s1"))}
    run_state.save_plan(Plan(steps={"s1": own}))
    role_order.require_all_done()


def plan_call(arguments, **keywords):
    run_state.save_plan(Plan(steps={"s1": {Task.JOIN_CONFIG: Step(ModuleCall(arguments), **keywords)}}))


def look_up(name="join_config", host="s1", check_mode=False):
    [found] = LookupModule().run([name], {"inventory_hostname": host, "ansible_check_mode": check_mode})
    return found


def test_a_module_gets_its_arguments_filled_in_only_where_it_is_planned():
    plan_call({"name": "s1", "initial_cluster": inputs.output_of(Task.JOIN_ANNOUNCE, "members", "s1")})
    steps.set_done(Task.JOIN_ANNOUNCE, "s1", {"members": "all"})
    assert look_up() == {"planned": True, "arguments": {"name": "s1", "initial_cluster": "all"}, "secret": False}
    assert look_up(host="s2") == look_up("etcd_config") == NOT_PLANNED
    with pytest.raises(AnsibleError, match="no step named 'join_confg'"):
        look_up("join_confg")


@pytest.mark.parametrize("supported", [True, False])
def test_in_check_mode_a_module_is_called_only_if_its_step_supports_that(supported):
    plan_call({"name": "s1"}, supports_check_mode=supported)
    planned = {"planned": True, "arguments": {"name": "s1"}, "secret": False}
    assert look_up(check_mode=True) == (planned if supported else NOT_PLANNED)


def test_a_secret_among_a_modules_arguments_is_passed_on_and_flagged():
    arguments = {"args": ["auth-token=hunter22"]}
    plan_call(arguments)
    run_state.put(["hunter22"], "secrets")
    assert look_up() == {"planned": True, "arguments": arguments, "secret": True}


def test_a_module_is_not_called_once_a_required_host_has_failed():
    plan_call({}, requires=("s1", "s2"))
    run_state.set_failed("a1")
    assert look_up()["planned"]
    run_state.set_failed("s2")
    with pytest.raises(AnsibleError, match="s2 failed earlier in this run"):
        look_up()
