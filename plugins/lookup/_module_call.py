# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = """
name: _module_call
short_description: The plan's arguments for a task that calls a public module (private)
description:
  - Used by Slipway's roles. It can change in any release.
author: The Slipway authors (!UNKNOWN)
options:
  _terms:
    description: The name of one step.
    required: true
"""

RETURN = """
_raw:
  description: Whether the task is to run as C(planned), its C(arguments), and whether they hold a C(secret).
  type: dict
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._ansible import run_state, steps
from ..plugin_utils._plan.state import tasks
from ..plugin_utils._plan.state.controller_steps import ModuleCall


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[Any]:
        check_mode = variables["ansible_check_mode"]
        try:
            step = steps.planned(tasks.named(terms[0]), variables["inventory_hostname"])
            if step is None or (check_mode and not step.supports_check_mode):
                return [{"planned": False, "arguments": {}, "secret": False}]
            steps.insist_on_required_hosts(step)
            wanted = step.spec_as(ModuleCall).arguments
            arguments = {name: steps.value_of(value, check_mode) for name, value in wanted.items()}
        except SlipwayError as error:
            raise AnsibleError(str(error)) from None
        return [{"planned": True, "arguments": arguments, "secret": run_state.masked(arguments) != arguments}]
