"""Reads one host, and keeps what it found for the plan."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._addons import patch_files
from ..plugin_utils._ansible import addon_files, inventory, patch_host, run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._bundle import catalogue
from ..plugin_utils._options.resolve import resolve
from ..plugin_utils._plan.state import survey_request
from ..plugin_utils._plan.state.model import Host

# An options file can name a token file, and that is the longest chain.
MOST_ROUNDS = 4


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        name = args.get("host") or task_vars["inventory_hostname"]
        roles = run_state.get("inventory")["roles"]
        if name not in roles:
            return {"skipped": True}
        outside = "host" in args
        source = task_vars["hostvars"][name] if outside else task_vars
        template = (lambda value: value) if outside else self._templar.template
        variables, problems = inventory.variables_of(source, template, addons=False)
        address = str(template(source.get("ansible_host", name)))
        entry = {"variables": variables, "problems": problems, "address": address, "survey": {}}
        run_state.put(entry, "hosts", name)
        try:
            survey = self._read(name, roles[name], variables, "server" not in roles.values(), task_vars)
        except (AnsibleError, SlipwayError) as error:
            if not outside:
                raise
            return {"changed": False, "msg": f"{name} could not be read, and counts as unknown: {error}"}
        run_state.put({**entry, "survey": survey}, "hosts", name)
        return {"changed": False}

    def _read(
        self, name: str, role: str, variables: Mapping[str, Any], by_token: bool, task_vars: dict[str, Any]
    ) -> dict[str, Any]:
        survey: dict[str, Any] = {}
        asked: dict[str, list[str]] = {}
        for __ in range(MOST_ROUNDS):
            host = Host(name, role, resolve(name, role, variables, os.environ, survey.get("files", {})), survey)
            wanted = survey_request.wanted(host)
            if survey and survey_request.covered(wanted, survey):
                break
            asked = {kind: [*asked.get(kind, ()), *names] for kind, names in wanted.items()}
            before = time.time()
            survey = self.call("_survey", {**asked, "data_dir": host.settings["data-dir"]}, task_vars).output
            survey["clock"] = [survey["time"] - time.time(), survey["time"] - before]
        if host.settings.variables.airgap_dir:
            survey["bundle"] = catalogue.survey(host.settings.variables.airgap_dir)
        if host.settings.variables.patches:
            survey["patches"] = patch_files.survey(
                host.settings.variables.patches, addon_files.files_of(self, task_vars)
            )
            run_state.put(True, patch_host.WANTED)
        if by_token and host.settings["server"]:
            survey["discovery"] = self.call("_discover", survey_request.discovery(host), task_vars).output
        return survey
