"""The frame shared by the private action plugins."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.outcome import Outcome
from ...module_utils._model.spec import Spec
from . import launch, run_state, ticker
from .transfer import FromMemory


class Action(FromMemory):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        # Read now, because each remote call turns no_log on temporarily.
        self._no_log = bool(self._task.no_log)
        host = self._task.delegate_to or (task_vars or {}).get("inventory_hostname", "")
        try:
            with ticker.ticking(host, self._task.name or self._task.action, self.masked):
                result = self.work(plain(self._task.args), task_vars or {})
        except SlipwayError as error:
            result = {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return result if result.get("skipped") else run_state.masked(result)

    def masked(self, progress: str) -> str:
        return "still at work" if self._no_log else str(run_state.masked(progress))

    def call(self, spec: Spec, task_vars: dict[str, Any]) -> Outcome:
        """Runs a step on the task's host."""
        with ticker.listening():
            return launch.call(self, spec, task_vars)

    def changed(self, changes: Sequence[str]) -> dict[str, Any]:
        """The task's result. Check mode prints the changes even without -v."""
        if changes and self._task.check_mode:
            return {"changed": True, "would": list(changes), "_ansible_verbose_always": True}
        return {"changed": True, "did": list(changes)} if changes else {"changed": False}


def plain(value: Any) -> Any:
    """Without Ansible's own subclasses, and with vaulted values opened."""
    return json.loads(json.dumps(value, default=lambda item: dict(item) if isinstance(item, Mapping) else str(item)))
