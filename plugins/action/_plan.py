"""Turns the surveys into each host's steps."""

from __future__ import annotations

import base64
import hashlib
import os
import secrets
import time
from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._addons.model import Addons
from ..plugin_utils._ansible import patch_host, push, run_state, zipapp
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._formats.faults import Fault
from ..plugin_utils._options.resolve import resolve
from ..plugin_utils._plan.components import patches
from ..plugin_utils._plan.operations import artifact
from ..plugin_utils._plan.operations.playbooks import OPERATIONS
from ..plugin_utils._plan.state.model import Host, Plan, Request


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if args["operation"] not in OPERATIONS:
            public = (name for name in OPERATIONS if not name.startswith("_"))
            raise SlipwayError(f"preflight_operation is not one of {', '.join(public)}. Correct it.")
        inventory, faults = run_state.inventory(), []
        hosts, selected = [], set(inventory.selected)
        for name, role in inventory.roles.items():
            if role == "server" or name in selected:
                entry = run_state.host(name)
                settings = resolve(name, role, entry.variables, os.environ, entry.survey.files)
                hosts.append(Host(name, role, settings, entry.survey, name in selected, entry.address))
                faults += [Fault(name, variable, problem, "") for variable, problem in entry.problems.items()]
        addons = run_state.get("addons", default=Addons())
        faults += addons.faults
        run_state.put([*addons.secrets, *{secret for host in hosts for secret in host.settings.secrets}], "secrets")
        tool = zipapp.build()
        run_state.put(base64.b64encode(tool).decode(), "node_tool")
        request = Request(
            tuple(hosts),
            frozenset(inventory.roles),
            secrets.token_hex(16),
            hashlib.sha256(tool).hexdigest(),
            time.time(),
            addons,
            check_mode=bool(self._task.check_mode),
        )
        plan = patches.settled(
            OPERATIONS[args["operation"]].plan,
            request,
            patch_host.chosen(),
            lambda spec: push.call(self, spec, task_vars).output,
        )
        plan.faults += faults + _export_faults(plan)
        plan.groups["selected"] = [host.name for host in hosts if host.selected]
        plan.summary["unread"] = [host.name for host in hosts if host.selected and not host.survey]
        plan.summary["artifact"] = artifact.planned(args["operation"], request, plan)
        run_state.save_plan(plan)
        for paragraph in run_state.masked(plan.report):
            Display().display(f"\n{paragraph}\n")
        for warning in run_state.masked(plan.warnings):
            Display().warning(warning)
        for name, lines in run_state.masked(plan.command_lines).items() if Display().verbosity else ():
            Display().display("\n".join(f"{name}: {line}" for line in lines))
        return {"changed": False}


def _export_faults(plan: Plan) -> list[Fault]:
    export = plan.export
    if export is None:
        return []
    if not export.writable():
        if export.optional:
            return []
        return [Fault("the controller", export.variable, f"{export.target} cannot be written.", "Choose another path.")]
    try:
        export.existing()
    except SlipwayError as error:
        return [Fault("the controller", export.variable, str(error), "")]
    return []
