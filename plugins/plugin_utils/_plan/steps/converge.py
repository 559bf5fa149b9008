"""The steps that start a stage's components and wait for them, unless the survey shows nothing to do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.component import Component, Need, compare
from ....module_utils._model.component_steps import StartComponents, WaitForComponents
from ..state.model import Plan
from ..state.node import Node
from ..state.tasks import Task

UNSETTLED = {Need.START, Need.REPAIR, Need.HEALTH_CHECK}


def start(
    plan: Plan, node: Node, task: Task, components: Sequence[Component], *, force: bool, requires: tuple[str, ...] = ()
) -> None:
    if force or _needs(node, components) & {Need.START, Need.REPAIR}:
        plan.add(node.host, task, _spec(node, task, components), supports_check_mode=True, requires=requires)


def wait(plan: Plan, node: Node, task: Task, components: Sequence[Component], *, force: bool) -> None:
    if force or _needs(node, components) & UNSETTLED:
        plan.add(node.host, task, WaitForComponents(node.layout.data, components, node.timeout))


def start_and_wait(plan: Plan, node: Node, task: Task, components: Sequence[Component]) -> None:
    """In one step, for what is up in a moment and needs no other host."""
    if _needs(node, components) & UNSETTLED:
        plan.add(node.host, task, replace(_spec(node, task, components), wait=True), supports_check_mode=True)


def _needs(node: Node, components: Sequence[Component]) -> set[Need]:
    return {compare(component, node.host.state(component.name)) for component in components}


def _spec(node: Node, task: Task, components: Sequence[Component]) -> StartComponents:
    """On a fresh host every unit is new, so systemd is reloaded only once, when the node's own services start."""
    reload_later = task is not Task.NODE_START and not node.host.record
    return StartComponents(node.layout.data, components, node.timeout, reload_later)
