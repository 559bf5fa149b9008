"""Opens a run: finds the cluster's hosts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.release import __version__

from ..module_utils._base.errors import SlipwayError
from ..module_utils._base.version_numbers import numbers
from ..plugin_utils._ansible import facts, inventory, run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._options.variables import NAMES

OLDEST_CORE = (2, 16)


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if numbers(__version__) < OLDEST_CORE:
            raise SlipwayError(f"This is ansible-core {__version__}. Slipway needs 2.16 or later.")
        run_state.begin()
        roles = inventory.roles(task_vars)
        selected = set(task_vars["ansible_play_hosts_all"])
        outside = [host for host, role in roles.items() if role == "server" and host not in selected]
        inside = [host for host in roles if host in selected]
        run_state.put(run_state.Inventory(roles, inside), "inventory")
        sources = [task_vars, *(inventory.untemplated(host, task_vars) for host in (*inside, *outside))]
        run_state.put({"outside": outside, "facts": inside if facts.used(NAMES, sources) else []}, "groups")
        return {"changed": False}
