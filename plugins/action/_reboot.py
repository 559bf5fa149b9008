"""Reboots the task's host, and waits until it answers with another boot ID."""

from __future__ import annotations

import contextlib
import signal
import time
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._base.errors import SlipwayError
from ..module_utils._base.paths import BOOT_ID
from ..module_utils._base.waiting import wait_for
from ..module_utils._model.host_steps import EnableMemoryCgroup
from ..module_utils._model.reboot_steps import Reboot
from ..plugin_utils._ansible import run_state, steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._plan.state import tasks
from ..plugin_utils._plan.state.tasks import Task

# Firmware alone can take minutes. A larger slipway_wait_timeout raises this.
LEAST_LIMIT = 600
ATTEMPT_LIMIT = 30
# The host goes down two seconds after its answer.
FIRST_PAUSE = 3


class Stalled(BaseException):
    """Not an Exception: the connection plugin would catch that and retry."""


@contextlib.contextmanager
def cut_off_after(seconds: int) -> Iterator[None]:
    """A connection to a host that went down in mid-command can hang for hours."""

    def expire(*__: Any) -> None:
        raise Stalled

    handler = signal.signal(signal.SIGALRM, expire)
    pending = signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(pending)
        signal.signal(signal.SIGALRM, handler)


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        task, host = tasks.named(args["name"]), task_vars["inventory_hostname"]
        step = steps.planned(task, host)
        if step is None:
            return {"skipped": True}
        if self._connection.transport == "local":
            raise SlipwayError("This host runs the playbook, so it is not rebooted. Reboot it from another machine.")
        if self._task.check_mode:
            return self.changed([step.check_message])
        spec = step.spec_as(Reboot) if task is Task.REBOOT else step.spec_as(EnableMemoryCgroup)
        try:
            outcome = self.call(spec, task_vars)
            self._remove_tmp_path(self._connection._shell.tmpdir)
            boot_id = outcome.output["boot_id"]
            if outcome.changes or task is not Task.REBOOT:
                boot_id = self._next_boot(host, boot_id, max(LEAST_LIMIT, spec.timeout))
        except Exception:
            run_state.set_failed(host)
            raise
        steps.set_done(task, host, {**outcome.output, "boot_id": boot_id})
        run_state.note_changes(host, task, outcome.changes)
        return self.changed(outcome.changes)

    def _next_boot(self, host: str, before: str, limit: float) -> str:
        seen = [before]

        def problem() -> str:
            try:
                with cut_off_after(ATTEMPT_LIMIT):
                    self._connection.reset()
                    result = self._low_level_execute_command(f"cat {BOOT_ID}", sudoable=False)
            except (AnsibleError, OSError, Stalled):
                return "it does not answer"
            words = result["stdout"].split()
            if result["rc"] or not words:
                return "it does not accept logins"
            seen.append(words[-1])
            return "it has not gone down" if seen[-1] == before else ""

        time.sleep(FIRST_PAUSE)
        try:
            wait_for(f"{host} to reboot", problem, limit, pause=2)
        except SlipwayError as error:
            raise SlipwayError(
                f"{error} Look at its console. When it is up, run site.yml, and then what was cut short."
            ) from None
        return seen[-1]
