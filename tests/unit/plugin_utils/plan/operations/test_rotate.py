from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.access_steps import AdvanceRotation
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_state import TRUSTED, KeyState, NodeKeys, Rotation
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import rotate
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders
from unit.support.builders import changed, report

ASKED = {"slipway_rotate": "secrets", "slipway_confirm": "default"}
CLUSTER = builders.cluster("s1", "s2", "s3", "a1")
HALFWAY = KeyState(1, Rotation("secrets", "id", TRUSTED), nodes=NodeKeys({"Encryption keys": "id-2"}))


def first_pass(surveys=CLUSTER, variables=None, **options):
    return rotate.first_pass(builders.request(surveys, {**ASKED, **(variables or {})}, **options))


def test_it_begins_with_a_snapshot():
    spec = first_pass().cluster_steps[Task.ROTATION].spec_as(AdvanceRotation)
    assert (spec.kind, spec.serial, spec.snapshot.name) == ("secrets", 0, "before-rotation")


@pytest.mark.parametrize(
    ("surveys", "variables", "limit", "said"),
    [
        (CLUSTER, {"slipway_rotate": ""}, None, "It is not set"),
        (CLUSTER, {"slipway_confirm": ""}, None, "slipway_confirm=default"),
        (CLUSTER, {}, ["s1", "s2", "a1"], "outside --limit"),
        (changed(CLUSTER, "s3", members=[]), {}, None, "needs every server"),
        (CLUSTER, {"slipway_config": {"kube-apiserver-arg": "encryption-provider-config=/own"}}, None, "your own"),
        (changed(CLUSTER, keys=HALFWAY), {"slipway_rotate": "ca"}, None, "secrets is under way"),
        (builders.cluster("s1", "s2"), {"slipway_rotate": "ca"}, None, "lose quorum"),
    ],
)
def test_what_is_unsafe_is_refused_before_any_step(surveys, variables, limit, said):
    plan = first_pass(surveys, variables, limit=limit)
    assert said in report(plan) and not plan.cluster_steps


def test_a_stage_that_one_server_has_goes_to_the_others_before_the_next_begins():
    surveys = changed(CLUSTER, "s2", keys=HALFWAY)
    resumed, following = first_pass(surveys), builders.plan(surveys)
    assert not resumed.cluster_steps and resumed.groups["rotating"]
    assert following.lead == "s2"
    assert {name for name, steps in following.steps.items() if Task.KEYS_RECEIVE in steps} == {"s1", "s3"}
    assert {name for name, steps in following.steps.items() if Task.RESTART in steps} == {"s1", "s2", "s3"}
    assert "has not reached it" in report(rotate.later_pass(builders.request(surveys, ASKED)))


def test_a_later_pass_never_begins_a_rotation():
    plan = rotate.later_pass(builders.request(CLUSTER, ASKED))
    assert not (plan.faults or plan.cluster_steps or plan.groups["rotating"])


def test_an_agent_that_has_missed_a_rotation_gets_a_new_identity():
    keys = KeyState(5, nodes=NodeKeys({}, ["new"], "new", "serving", [CLUSTER["a1"].node_ca]))
    servers = changed(CLUSTER, "s1", "s2", "s3", keys=keys, ca="b" * 64, node_ca="b" * 64, client_issuer="new")
    plan = builders.plan({**servers, "a1": replace(CLUSTER["a1"], client_issuer="old", serving_issuer="old")})
    assert not plan.faults and [name for name, steps in plan.steps.items() if Task.IDENTITY in steps] == ["a1"]
    spec = plan.steps["a1"][Task.IDENTITY].spec
    assert spec.renew and spec.reissue and "balancer" in spec.restart
