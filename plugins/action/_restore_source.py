"""Has one server check the snapshot, and later unpack it. An archive on the controller travels as it is, unopened."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..module_utils._base.errors import SlipwayError
from ..module_utils._base.outcome import Outcome
from ..module_utils._model.backup_steps import UnpackSnapshot, VerifySnapshot
from ..module_utils._model.serialization import dump, load
from ..module_utils._model.survey import CheckedSnapshot, SnapshotSource
from ..plugin_utils._ansible import run_state, steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._plan.operations import restore_source
from ..plugin_utils._plan.state import tasks
from ..plugin_utils._plan.state.controller_steps import ChooseSnapshot
from ..plugin_utils._plan.state.tasks import Task


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        task, host = tasks.named(args["name"]), task_vars["inventory_hostname"]
        step = steps.planned(task, host)
        if step is None:
            return {"skipped": True}
        if task is Task.RESTORE_VERIFY:
            return self._verify(host, step.spec_as(ChooseSnapshot), task_vars)
        if self._task.check_mode:
            return self.changed([step.check_message])
        spec = step.spec_as(UnpackSnapshot)
        outcome = self.call(replace(spec, source=self._on_host(spec.source)), task_vars)
        steps.set_done(task, host, outcome.output)
        return self.changed(outcome.changes)

    def _verify(self, host: str, spec: ChooseSnapshot, task_vars: dict[str, Any]) -> dict[str, Any]:
        found = {name: steps.output(Task.RESTORE_FIND, name) for name in spec.servers}
        local = os.path.abspath(os.path.expanduser(spec.asked))
        if os.path.isfile(local) and not os.access(local, os.R_OK):
            raise SlipwayError(f"slipway_snapshot: {local} cannot be read on the controller. Check its permissions.")
        first, source = restore_source.choose(spec, found, local if os.path.isfile(local) else "")
        if first != host:
            return {"skipped": True}
        outcome = Outcome()
        if source.kind != restore_source.SURVIVOR:
            outcome = self.call(VerifySnapshot(self._on_host(source), spec.archive), task_vars)
        # The second plan reads it with the rest of what is known of this server.
        entry = run_state.host(host)
        survey = replace(entry.survey, snapshot=load(CheckedSnapshot, {**outcome.output, "source": dump(source)}))
        run_state.put(replace(entry, survey=survey), "hosts", host)
        return self.changed(outcome.changes)

    def _on_host(self, source: SnapshotSource) -> SnapshotSource:
        if source.kind != "controller":
            return source
        path = os.path.join(self._connection._shell.tmpdir or self._make_tmp_path(), "snapshot")
        self._transfer_file(source.path, path)
        return replace(source, path=path)
