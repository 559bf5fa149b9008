# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
name: brief
type: stdout
short_description: Ansible's usual output, without what has nothing to say
description:
  - Leaves out plays and tasks that change nothing, and prints each failure once, as plain text.
  - With C(-v) it prints all that the default callback does.
author: The Slipway authors (!UNKNOWN)
version_added: 0.3.0
extends_documentation_fragment:
  - default_callback
  - result_format_callback
"""

from typing import Any

from ansible import constants
from ansible.plugins.callback import default


class CallbackModule(default.CallbackModule):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "slipway.k8s.brief"

    _unannounced: Any = None

    def set_options(self, *arguments: Any, **keywords: Any) -> None:
        super().set_options(*arguments, **keywords)
        self._brief = not self._display.verbosity
        # The host that each failure of the present task was first printed for.
        self._first_with: dict[tuple[str, str], str] = {}
        for option in ("display_ok_hosts", "display_skipped_hosts") if self._brief else ():
            self.set_option(option, False)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play = self._unannounced = play
        if not self._brief:
            self._announce()

    def _announce(self) -> None:
        if self._unannounced is not None:
            super().v2_playbook_on_play_start(self._unannounced)
        self._unannounced = None

    def _print_task_banner(self, task: Any) -> None:
        if not (self._brief and task.action.endswith(("include_tasks", "include_role"))):
            self._announce()
            super()._print_task_banner(task)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        if not self._brief:
            super().v2_playbook_on_no_hosts_matched()

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if not self._brief:
            super().v2_playbook_on_include(included_file)

    def v2_runner_on_ok(self, result: Any) -> None:
        """What a task such as `debug` is there to say is still shown."""
        shown = self.get_option("display_ok_hosts")
        self.set_option("display_ok_hosts", shown or self._run_is_verbose(result))
        if not self.get_option("display_ok_hosts") and not result.is_changed():
            self._handle_warnings(result._result)
        super().v2_runner_on_ok(result)
        self.set_option("display_ok_hosts", shown)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        message, task = result._result.get("msg"), result._task
        is_ours = task.action.startswith("slipway.k8s._") or task.action == "ansible.builtin.fail"
        if not (self._brief and is_ours and isinstance(message, str)):
            super().v2_runner_on_failed(result, ignore_errors)
            return
        self._print_failure(result, message)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        if self._brief:
            self._print_failure(result, f"UNREACHABLE! {result._result.get('msg', '').strip()}")
        else:
            super().v2_runner_on_unreachable(result)

    def _print_failure(self, result: Any, message: str) -> None:
        task = result._task
        if self._last_task_banner != task._uuid:
            self._print_task_banner(task)
        host = self.host_label(result)
        first = self._first_with.setdefault((task._uuid, message), host)
        text = message if first == host else f"The same as on {first}."
        self._display.display(f"fatal: [{host}]: {text}", color=constants.COLOR_ERROR)
