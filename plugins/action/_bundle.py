"""Fills the bundle. It runs on the controller, and contacts no host."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._ansible import addon_files, facts, inventory, run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._bundle import build, catalogue
from ..plugin_utils._formats.faults import Fault, describe
from ..plugin_utils._options.resolve import resolve
from ..plugin_utils._options.settings import Settings


class ActionModule(Action):
    _requires_connection = False

    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        roles = _roles(task_vars)
        # Run for a server if there is one, because addons' templates use a server's variables.
        in_play = [name for name in task_vars["ansible_play_hosts_all"] if name in roles]
        if task_vars["inventory_hostname"] != min(in_play, key=lambda name: roles[name] != "server"):
            return {"skipped": True}
        hosts, faults = _hosts(roles, task_vars, self._templar)
        secrets = {secret for __, settings in hosts.values() for secret in settings.secrets}
        run_state.put(sorted(secrets, key=len, reverse=True), "secrets")
        for warning in dict.fromkeys(text for __, settings in hosts.values() for text in settings.warnings):
            Display().warning(run_state.masked(warning))
        wanting = {name: host for name, host in hosts.items() if host[1].variables.airgap_dir}
        if not (wanting or faults):
            raise SlipwayError("slipway_airgap_dir is not set. Set it to the directory that is to be filled.")
        if faults:
            raise SlipwayError("\n".join(["Nothing was changed.", *(f"- {line}" for line in describe(faults))]))
        bundles: dict[Any, list[tuple[str, Settings]]] = {}
        for role, settings in wanting.values():
            bundles.setdefault(catalogue.located(settings.variables.airgap_dir), []).append((role, settings))
        server = next((settings for role, settings in hosts.values() if role == "server"), None)
        files, check_mode = addon_files.files_of(self, task_vars), self._task.check_mode
        filled = [build.fill(root, server, own, files, check_mode) for root, own in bundles.items()]
        changes = [change for outcome in filled for change in outcome.changes]
        for warning in (notice for outcome in filled for notice in outcome.notices):
            Display().warning(run_state.masked(warning))
        return {
            "changed": bool(changes),
            "msg": f"The bundle is in {', '.join(map(str, bundles))}.",
            **({"would" if check_mode else "did": list(dict.fromkeys(changes))} if changes else {}),
            "_ansible_verbose_always": True,
        }


def _roles(task_vars: dict[str, Any]) -> dict[str, str]:
    """With no inventory, the bundle is for a server that has the variables given on the command line."""
    alone = set(task_vars["groups"]["all"]) <= {"localhost"}
    return {"localhost": "server"} if alone else inventory.roles(task_vars)


def _hosts(
    roles: Mapping[str, str], task_vars: dict[str, Any], templar: Any
) -> tuple[dict[str, tuple[str, Settings]], list[Fault]]:
    hosts = {}
    faults: list[Fault] = []
    for name, role in roles.items():
        source = inventory.untemplated(name, task_vars)
        variables, problems = inventory.of_host(role, source, templar)
        hosts[name] = (role, resolve(name, role, variables, os.environ, {}))
        faults += hosts[name][1].faults
        for variable, text in problems.items():
            if facts.used([variable], [source]):
                Display().warning(f"{variable} uses facts, and no host is contacted. The bundle is made without it.")
            else:
                faults.append(Fault(name, variable, text, ""))
    return hosts, faults
