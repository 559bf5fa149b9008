"""A planned step at its turn: what it needs of the steps before it, and what it leaves for those after it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from ...module_utils._base.errors import SlipwayError
from .._plan.state.inputs import CLUSTER, FromRun, Output, Outputs
from .._plan.state.model import Step
from .._plan.state.tasks import Task
from . import run_state

T = TypeVar("T")


def owner(task: Task, host: str) -> str:
    """Whose step a task means when it runs for this host."""
    return CLUSTER if task.runs_once else host


def planned(task: Task, host: str = CLUSTER) -> Step | None:
    step: Step | None = run_state.get("steps", owner(task, host), task)
    return step


def set_done(task: Task, host: str, output: Mapping[str, Any]) -> None:
    run_state.put(output, "outputs", owner(task, host), task)


def is_done(task: Task, host: str = CLUSTER) -> bool:
    return run_state.has("outputs", owner(task, host), task)


def output(task: Task, host: str = CLUSTER) -> Mapping[str, Any]:
    """Empty if the step has not run."""
    found: Mapping[str, Any] = run_state.get("outputs", owner(task, host), task, default={})
    return found


def insist_on_required_hosts(step: Step) -> None:
    failed = run_state.failed_hosts()
    if blocking := [host for host in step.requires if host in failed]:
        raise SlipwayError(
            f"{', '.join(blocking)} failed earlier in this run, so this is not safe. Correct that and run again."
        )


def filled_in(spec: T, check_mode: bool) -> T:
    """The spec with a value for each placeholder."""
    if not is_dataclass(spec) or isinstance(spec, type):
        raise TypeError(f"{type(spec).__name__} is not a spec.")
    return replace(spec, **{each.name: value_of(getattr(spec, each.name), check_mode) for each in fields(spec)})


def value_of(field: Any, check_mode: bool) -> Any:
    if isinstance(field, Output):
        return "" if check_mode else _needed(field.task, field.host, field.key)
    if isinstance(field, Outputs):
        failed = run_state.failed_hosts()
        return {host: _needed(field.task, host, field.key) for host in field.hosts if host not in failed}
    if field is FromRun.FAILED_HOSTS:
        return run_state.failed_hosts()
    return run_state.get("node_tool") if field is FromRun.NODE_TOOL else field


def _needed(task: Task, host: str, key: str) -> Any:
    found = output(task, host)
    if key not in found:
        raise SlipwayError(
            f"The step {task} on {host or 'the servers'} has not run. Correct what failed there, and run "
            "again without tags."
        )
    return found[key]
