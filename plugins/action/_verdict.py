"""Reports every fault together, and ends the run if there is one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._ansible import run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._formats.faults import describe


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        found = run_state.get("faults")
        for host in run_state.inventory().selected:
            found += run_state.get("faults_of", host, default=[])
        lines = describe(found)
        if lines:
            heading = f"Found {len(lines)} fault{'s' * (len(lines) > 1)}. Nothing was changed."
            raise SlipwayError("\n".join([heading, *(f"- {line}" for line in lines)]))
        return {"changed": False}
