"""A step has one definition, and the roles, the plan and the hosts all agree with it."""

import dataclasses
import importlib
import inspect
import re

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model import spec
from ansible_collections.slipway.k8s.plugins.module_utils._steps.serve import resolve
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import roles
from unit.support.roles import ROOT

# Preflight's steps are in the first play, which takes all hosts.
RUN_BY = {"preflight": "inventory"}


def specs():
    for path in sorted(ROOT.glob("plugins/module_utils/_model/*.py")):
        module = importlib.import_module(f"{spec.__package__}.{path.stem}")
        for _, kind in inspect.getmembers(module, inspect.isclass):
            if kind.__module__ == module.__name__ != spec.__name__ and issubclass(kind, spec.Spec):
                yield kind


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("roles/*/tasks/*.yml")), ids=lambda path: f"{path.parts[-3]}/{path.name}"
)
def test_a_role_names_only_steps_that_exist(path):
    assert set(roles.steps_of(path.parts[-3], path.stem)) - set(Task) == set()


@pytest.mark.parametrize("task", Task, ids=str)
def test_each_step_has_a_task_in_its_play(task):
    groups = {group for group, steps in roles.plays() if task in steps}
    if task.runs_once:
        assert groups
    else:
        assert {RUN_BY.get(play, play) for play in task.plays} <= groups


def test_the_plan_can_ask_for_every_step():
    source = "".join(path.read_text() for path in ROOT.glob("plugins/plugin_utils/_plan/**/*.py"))
    assert set(re.findall(r"\bTask\.([A-Z_]+)", source)) == {task.name for task in Task}


@pytest.mark.parametrize("kind", list(specs()), ids=lambda kind: kind.__name__)
def test_each_spec_names_the_function_that_takes_it(kind):
    signature = inspect.signature(resolve(kind.function))
    assert [parameter.annotation for parameter in signature.parameters.values()] == [kind.__name__, "bool"]
    assert signature.return_annotation == "Outcome"
    assert dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen
