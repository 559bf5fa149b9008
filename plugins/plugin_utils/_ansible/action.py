"""The frame shared by the private action plugins."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.outcome import Outcome
from . import launch, run_state, ticker
from .remote import call_quietly

COLLECTION = "slipway.k8s"


class Action(ActionBase):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        # Read now, as each remote call turns it on for its own sake.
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

    def call(self, module: str, spec: Mapping[str, Any], task_vars: dict[str, Any]) -> Outcome:
        """Run a private module on the task's host."""
        text = json.dumps({"slipway_spec": spec})
        with ticker.listening():
            result = launch.call(self, module, text, task_vars) or call_quietly(
                self, f"{COLLECTION}.{module}", {"spec": text}, task_vars
            )
        if "outcome" not in result:
            details = (result.get(key) for key in ("error", "msg", "module_stderr", "module_stdout"))
            raise SlipwayError("\n".join(str(detail).strip() for detail in details if detail))
        return Outcome(**json.loads(result["outcome"]))


def plain(value: Any) -> Any:
    """Without Ansible's own subclasses, and with vaulted values opened."""
    return json.loads(json.dumps(value, default=lambda item: dict(item) if isinstance(item, Mapping) else str(item)))
