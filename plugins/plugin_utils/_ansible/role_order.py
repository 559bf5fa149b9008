"""Fails a run that has left part of its plan undone, which would otherwise look like a success."""

from __future__ import annotations

from ...module_utils._base.errors import SlipwayError
from .._formats.faults import name_hosts
from .._plan.state.tasks import Task
from . import run_state, steps

# For playbooks that list the roles themselves: the steps that a host's settings depend on, and how to have each run.
ESSENTIAL = {
    Task.NODE_START: "List the role slipway.k8s.agent for them, as servers need it too",
    Task.RESTART: "They need restarts: list the role slipway.k8s.roll before slipway.k8s.addons",
    Task.UPGRADE: "An upgrade takes several passes: import the playbook slipway.k8s.site",
}


def require_plan() -> None:
    if not run_state.has("faults"):
        raise SlipwayError("This role has no plan to follow. List the role slipway.k8s.preflight before it.")


def require_hosts_done() -> None:
    undone = _undone()
    for task, remedy in reversed(ESSENTIAL.items()):
        if task in undone:
            raise SlipwayError(f"{name_hosts(undone[task])}: the plan is not carried out there. {remedy}.")


def require_all_done() -> None:
    lines = [
        f"- {task} on {name_hosts([host or 'the servers' for host in hosts])}" for task, hosts in _undone().items()
    ]
    if lines:
        raise SlipwayError("\n".join(["No task ran these steps of the plan. Please report this fault:", *lines]))


def _undone() -> dict[Task, list[str]]:
    failed = run_state.failed_hosts()
    found: dict[Task, list[str]] = {}
    for host, task in run_state.get("expected"):
        if host not in failed and not steps.is_done(task, host):
            found.setdefault(task, []).append(host)
    return found
