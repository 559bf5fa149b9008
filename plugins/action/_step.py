"""Runs one step of the plan, or skips where the plan has none."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..module_utils._base.outcome import Outcome
from ..module_utils._model.spec import Spec
from ..plugin_utils._ansible import push, role_order, run_state, steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._formats.faults import Fault
from ..plugin_utils._plan.state import tasks
from ..plugin_utils._plan.state.controller_steps import ModuleCall
from ..plugin_utils._plan.state.model import Step


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        task, check_mode = tasks.named(args["name"]), self._task.check_mode
        host = steps.owner(task, task_vars["inventory_hostname"])
        role_order.require_plan()
        if args.get("after_hosts") and not check_mode:
            role_order.require_hosts_done()
        step = steps.planned(task, host)
        if step is None or (args.get("once") and steps.is_done(task, host)):
            return {"skipped": True}
        if check_mode and not (step.supports_check_mode or step.check_message):
            return {"skipped": True}
        try:
            outcome = self._perform(step, args, task_vars)
        except Exception as error:
            if step.variable and isinstance(error, SlipwayError):
                earlier = run_state.get("faults_of", host, default=[])
                run_state.put([*earlier, Fault(host, step.variable, str(error), "")], "faults_of", host)
                return {"changed": False}
            run_state.set_failed(host)
            raise
        steps.set_done(task, host, outcome.output)
        run_state.note_changes(host, task, outcome.changes)
        for notice in outcome.notices:
            Display().warning(run_state.masked(notice))
        diff = {"diff": outcome.diffs} if outcome.diffs and self._task.diff else {}
        return {**self.changed(outcome.changes), **diff}

    def _perform(self, step: Step, args: Mapping[str, Any], task_vars: dict[str, Any]) -> Outcome:
        if isinstance(step.spec, ModuleCall):
            # The task before this one has called the module, and `failure` is its message, if it failed.
            if args["failure"]:
                raise SlipwayError(args["failure"])
            return Outcome()
        if self._task.check_mode and not step.supports_check_mode:
            return Outcome([step.check_message])
        steps.insist_on_required_hosts(step)
        return push.call(self, steps.filled_in(step.spec_as(Spec), self._task.check_mode), task_vars)
