"""Reads the addons once a run, with the variables and the network of the first server that answered."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ansible.errors import AnsibleError

from ..plugin_utils._addons import declared, loading
from ..plugin_utils._ansible import addon_files, inventory, run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._options.report import Report
from ..plugin_utils._options.resolve import resolve
from ..plugin_utils._options.variables import READ_ONCE


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        name, hosts = task_vars["inventory_hostname"], run_state.inventory()
        servers = [host for host, role in hosts.roles.items() if role == "server"]
        answered = (host for host in servers if host in hosts.selected and run_state.host(host).survey)
        if name != next(answered, None):
            return {"skipped": True}
        report = Report(name)
        written, problems = inventory.of_host("server", task_vars, self._templar)
        for variable in READ_ONCE:
            if variable in problems:
                report.fault(variable, problems[variable], "")
            _check_agreement(variable, servers, hosts.selected, task_vars, report)
        variables = resolve(name, "server", written, os.environ, {}).variables
        addons = loading.load(
            declared.every(variables.addons, variables.extra_manifests, report),
            addon_files.files_of(self, task_vars),
            addon_files.fetch_on_host(self, task_vars, variables),
            report,
            variables.airgap_dir,
        )
        run_state.put(addons, "addons")
        return {"changed": False}


def _check_agreement(
    variable: str, servers: list[str], selected: Sequence[str], task_vars: Mapping[str, Any], report: Report
) -> None:
    """Servers must list the same addons, or what is pruned would depend on which server is read."""

    def as_written(host: str) -> Any:
        return task_vars["hostvars"].raw_get(host).get(variable)

    def names(host: str) -> Any:
        """One template can give each server another list. A fault in it is reported where it is read."""
        try:
            value = task_vars["hostvars"][host][variable]
            return (
                [item.get("name") if isinstance(item, Mapping) else item for item in value]
                if isinstance(value, list)
                else value
            )
        except AnsibleError:
            return None

    own = as_written(report.host)
    others = [host for host in servers if host != report.host]
    own_names = names(report.host) if own and others else None
    for host in others:
        if ((other := as_written(host)) is not own and other != own) or (own and names(host) != own_names):
            report.fault(variable, f"It is not the same as on {host}.", "Set it once, for all servers.")
    if variable not in task_vars and any(variable in run_state.host(host).variables for host in selected):
        report.fault(variable, "It is set for agents alone.", "Set it for the servers, which apply the addons.")
