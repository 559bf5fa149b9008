import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.table import OPTIONS
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.controller_steps import ModuleCall
from hypothesis import given, settings
from hypothesis import strategies as st
from unit.support import builders
from unit.support.effects import EFFECTS

CANARY = "canary0f3a9c1d7e5b2864"
PAGE = (Path(__file__).parents[5] / "docs/reference/options.md").read_text()


def options(**wanted):
    chosen = [option for option in OPTIONS if all(getattr(option, key) == value for key, value in wanted.items())]
    return pytest.mark.parametrize("option", chosen, ids=lambda option: option.name)


def lone_server(**variables):
    return builders.plan(builders.fresh_hosts("s1"), variables)


def rendered(effect, config):
    """The text of each component, and of each step."""
    surveys = {**builders.fresh_hosts("s1"), effect.host: builders.fresh(effect.host, **effect.survey)}
    own = {**effect.variables, "slipway_host_config": {**effect.beside, **config}}
    plan = builders.plan(surveys, host_variables={effect.host: own})
    assert plan.faults == []
    components = {
        name: builders.text_of(plan, effect.host, name) + " (disabled)" * component.disabled
        for name, component in builders.components_of(plan, effect.host).items()
    }
    steps = {**plan.cluster_steps, **plan.steps[effect.host]}
    return components, {name: json.dumps(dump(step.spec), default=str, sort_keys=True) for name, step in steps.items()}


def test_every_option_is_documented_and_every_effect_is_described():
    assert set(EFFECTS) == {option.name for option in OPTIONS if option.status == "effect"}
    assert [option.name for option in OPTIONS if f"`{option.name}`" not in PAGE] == []


@options(status="effect")
def test_an_option_has_its_effect_and_restarts_nothing_else(option):
    effect = EFFECTS[option.name]
    (old, old_steps), (new, new_steps) = rendered(effect, {}), rendered(effect, {option.name: effect.value})
    for where, text in effect.shows.items():
        found = [text.removeprefix("not ") in side.get(where, "") for side in (old_steps | old, new_steps | new)]
        assert found == ([True, False] if text.startswith("not ") else [False, True]), where
    names = old.keys() | new.keys()
    assert {name for name in names if old.get(name) != new.get(name)} == names & effect.shows.keys()


@options(status="refused")
def test_a_refused_option_stops_the_run(option):
    plan = lone_server(slipway_config={option.name: {"bool": True, "count": 9}.get(option.type, "x")})
    assert f"{option.name} is not supported" in builders.report(plan)
    assert (plan.steps, plan.cluster_steps) == ({}, {})


@options(status="holds")
def test_a_request_that_already_holds_gives_the_same_plan(option):
    for value in option.holds or [6443]:
        assert lone_server(slipway_config={option.name: value}) == lone_server()


FREE = sorted(
    name
    for name, effect in EFFECTS.items()
    if not (effect.survey or effect.beside or effect.variables or "selinux" in name) and effect.host == "s1"
    if name not in ("cluster-dns", "datastore-endpoint")
)


@settings(max_examples=12)
@given(st.lists(st.sampled_from(FREE), unique=True, min_size=3, max_size=12), st.text("a0 '\"\\$%*<,:=#é", max_size=9))
def test_mapping_text_and_flags_give_the_same_plan(names, awkward):
    config = {**{name: EFFECTS[name].value for name in names}, "kubelet-arg": [f"provider-id={awkward}."]}
    flags = [
        f"--{name}={item}" for name, value in config.items() for item in (value if type(value) is list else [value])
    ]
    plans = [
        # A warning names the variable that it is about.
        replace(lone_server(**given), warnings=[])
        for given in (
            {"slipway_config": config},
            {"slipway_config": yaml.safe_dump(config)},
            {"extra_server_args": shlex.join(flags), "user_kubectl": False},
        )
    ]
    assert plans[0].faults == []
    for other in plans[1:]:
        assert (other.steps, other.cluster_steps) == (plans[0].steps, plans[0].cluster_steps)


def exposed(plan):
    """All that is shown, or that another user of a host can read."""
    files = [file for name in plan.steps for each in builders.components_of(plan, name).values() for file in each.files]
    steps = [step for own in (plan.cluster_steps, *plan.steps.values()) for step in own.values()]
    files += [file for step in steps for file in getattr(step.spec, "files", ())]
    return repr(
        [
            [(file.path, file.content) for file in files if file.mode & 0o077 or not file.secret],
            [(step.check_message, getattr(step.spec, "record", None)) for step in steps],
            [step.spec for step in steps if isinstance(step.spec, ModuleCall)],
            (plan.command_lines, plan.faults, plan.warnings, plan.postponed, plan.summary),
        ]
    )


@options(secret=True)
def test_a_secret_option_is_never_exposed(option):
    for value in (CANARY, f"K10{'a' * 64}::server:{CANARY}"):
        surveys = builders.fresh_hosts("s1", "s2", "a1")
        assert CANARY not in exposed(builders.plan(surveys, {"slipway_server_config": {option.name: value}}))
        alone = {"s2": {"slipway_host_config": {option.name: value}}}
        disagreeing = builders.plan(surveys, host_variables=alone)
        assert disagreeing.faults
        assert CANARY not in exposed(disagreeing)


@pytest.mark.parametrize(
    "variables",
    [
        {"slipway_env": {"HTTPS_PROXY": f"http://user:{CANARY}@proxy.example:3128"}},
        {"slipway_mirror": f"https://user:{CANARY}@mirror.example"},
        {"slipway_registries": {"configs": {"r.example": {"auth": {"username": "user", "password": CANARY}}}}},
        {
            "slipway_registries": {
                "mirrors": {"docker.io": {"endpoint": ["https://r.example"]}},
                "configs": {"r.example": {"auth": {"identity_token": CANARY}}},
            }
        },
    ],
)
def test_a_secret_in_a_variable_reaches_the_host_and_is_never_exposed(variables):
    plan = lone_server(**variables)
    assert CANARY in repr(plan.steps)
    assert CANARY not in exposed(plan)
