"""Runs one step of the plan, or skips where the plan has none."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..module_utils._base.outcome import Outcome
from ..plugin_utils._ansible import push, role_order, run_state
from ..plugin_utils._ansible.action import COLLECTION, Action
from ..plugin_utils._ansible.remote import call_quietly
from ..plugin_utils._formats.faults import Fault
from ..plugin_utils._plan.state.model import Step


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        host, name = (
            (run_state.CLUSTER, args["cluster"])
            if "cluster" in args
            else (task_vars["inventory_hostname"], args["name"])
        )
        step = run_state.step(host, name)
        rehearsal = self._task.check_mode
        role_order.require_plan()
        if args.get("after_hosts") and not rehearsal:
            role_order.require_hosts_done()
        if args.get("once") and role_order.has_run(host, name):
            return {"skipped": True}
        if step is None or (rehearsal and not (step.rehearse or step.would)):
            return {"skipped": True}
        try:
            outcome = Outcome([step.would]) if rehearsal and not step.rehearse else self._perform(step, task_vars)
        except Exception as error:
            if step.blames and isinstance(error, SlipwayError):
                earlier = run_state.get("faults_of", host, default=[])
                run_state.put([*earlier, asdict(Fault(host, step.blames, str(error), ""))], "faults_of", host)
                return {"changed": False}
            run_state.set_failed(host)
            raise
        run_state.put(outcome.output, "outputs", host, name)
        for notice in outcome.notices:
            Display().warning(run_state.masked(notice))
        result: dict[str, Any] = {"changed": bool(outcome.changes)}
        if outcome.changes and rehearsal:
            result.update(would=outcome.changes, _ansible_verbose_always=True)
        elif outcome.changes:
            result["did"] = outcome.changes
        if outcome.diffs and self._task.diff:
            result["diff"] = outcome.diffs
        return result

    def _perform(self, step: Step, task_vars: dict[str, Any]) -> Outcome:
        failed = run_state.failed_hosts()
        blocking = [host for host in step.requires if host in failed]
        if blocking:
            raise SlipwayError(
                f"{', '.join(blocking)} failed earlier in this run, so this is not safe. Correct that and run again."
            )
        # In check mode, the steps that would give the inputs have not run.
        inputs = {} if self._task.check_mode else step.inputs
        spec = {**step.spec, **{key: _output(*source) for key, source in inputs.items()}}
        for key, (hosts, name, field) in step.gathered.items():
            spec[key] = {host: _output(host, name, field) for host in hosts if host not in failed}
        spec.update({extra: failed if extra == "absent" else run_state.get(extra) for extra in step.extras})
        return (
            push.call(self, step.module, spec, task_vars)
            if step.module.startswith("_")
            else self._public(step.module, spec, task_vars)
        )

    def _public(self, module: str, arguments: dict[str, Any], task_vars: dict[str, Any]) -> Outcome:
        name, loader = f"{COLLECTION}.{module}", self._shared_loader_obj.action_loader
        if loader.has_plugin(name):
            task = self._task.copy()
            task.args = arguments
            context = {"play_context": self._play_context, "loader": self._loader, "templar": self._templar}
            action = loader.get(
                name, task=task, connection=self._connection, shared_loader_obj=self._shared_loader_obj, **context
            )
            result = action.run(task_vars=task_vars)
        else:
            result = call_quietly(self, name, arguments, task_vars)
        if result.get("failed"):
            raise SlipwayError(str(result.get("msg")))
        diffs = result.get("diff") or []
        return Outcome(
            [result.get("path", module)] if result.get("changed") else [], diffs if isinstance(diffs, list) else [diffs]
        )


def _output(host: str, step: str, key: str) -> Any:
    output = run_state.get("outputs", host, step, default={})
    if key not in output:
        raise SlipwayError(
            f"The step {step} on {host or 'the servers'} has not run. Correct what failed there, and run "
            "again without tags."
        )
    return output[key]
