"""Has one server check the snapshot, and later unpack it. An archive on the controller travels as it is, unopened."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..module_utils._base.errors import SlipwayError
from ..module_utils._base.outcome import Outcome
from ..plugin_utils._ansible import run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._plan.operations import restore_source


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        host = task_vars["inventory_hostname"]
        step = run_state.step(host, args["name"])
        if step is None:
            return {"skipped": True}
        if args["name"] == "verify":
            return self._verify(host, step.spec, task_vars)
        if self._task.check_mode:
            return {"changed": True, "would": [step.would], "_ansible_verbose_always": True}
        return {"changed": True, "did": self._call(step.spec, task_vars).changes}

    def _verify(self, host: str, spec: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        found = {name: run_state.get("outputs", name, "find") for name in spec["servers"]}
        local = os.path.abspath(os.path.expanduser(spec["asked"]))
        if os.path.isfile(local) and not os.access(local, os.R_OK):
            raise SlipwayError(f"slipway_snapshot: {local} cannot be read on the controller. Check its permissions.")
        first, source = restore_source.choose(spec, found, local if os.path.isfile(local) else "")
        if first != host:
            return {"skipped": True}
        outcome = Outcome() if source["kind"] == "survivor" else self._call({**spec, "source": source}, task_vars)
        # The second plan reads it with the rest of what is known of this server.
        entry = run_state.get("hosts", host)
        entry["survey"]["snapshot"] = {**outcome.output, "source": source}
        run_state.put(entry, "hosts", host)
        return {"changed": bool(outcome.changes), "would" if self._task.check_mode else "did": outcome.changes}

    def _call(self, spec: Mapping[str, Any], task_vars: dict[str, Any]) -> Outcome:
        source = spec["source"]
        if source["kind"] == "controller":
            directory = self._connection._shell.tmpdir or self._make_tmp_path()
            path = os.path.join(directory, "snapshot")
            self._transfer_file(source["path"], path)
            source = {**source, "path": path}
        return self.call("_restore", {**spec, "source": source}, task_vars)
