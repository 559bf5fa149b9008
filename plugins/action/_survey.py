"""Reads one host, and keeps what it found for the plan."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._base.errors import SlipwayError
from ..module_utils._model.adoption import KubeadmHost, KubeadmServer, ReadKubeadm
from ..module_utils._model.serialization import load
from ..module_utils._model.survey import Discovery, ReadHost, Survey
from ..plugin_utils._addons import patch_files
from ..plugin_utils._ansible import addon_files, inventory, patch_host, run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._bundle import catalogue
from ..plugin_utils._kubeadm import installation
from ..plugin_utils._options.resolve import resolve
from ..plugin_utils._plan.state import defaults, survey_request
from ..plugin_utils._plan.state.model import Host

# The longest chain of files to read is an options file that names a token file.
MOST_ROUNDS = 4
SUDO_RS = "If its sudo is sudo-rs, as on Ubuntu 26.04, set ansible_become_exe: sudo.ws or use ansible-core 2.21.6."


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        name = args.get("host") or task_vars["inventory_hostname"]
        roles = run_state.inventory().roles
        if name not in roles:
            return {"skipped": True}
        outside = "host" in args
        source = inventory.untemplated(name, task_vars) if outside else task_vars
        variables, problems = inventory.of_host(roles[name], source, self._templar, addons=False)
        templar = self._templar.copy_with_new_env(available_variables=source)
        address = str(templar.template(source.get("ansible_host", name)))
        entry = run_state.HostEntry(address, variables, problems)
        run_state.put(entry, "hosts", name)
        try:
            survey = self._read(name, roles[name], variables, "server" not in roles.values(), task_vars)
        except (AnsibleError, SlipwayError) as error:
            if not outside:
                if "privilege escalation prompt" in str(error):
                    raise SlipwayError(f"{error} {SUDO_RS}") from None
                raise
            return {"changed": False, "msg": f"{name} could not be read, and counts as unknown: {error}"}
        run_state.put(replace(entry, survey=survey), "hosts", name)
        return {"changed": False}

    def _read(
        self, name: str, role: str, variables: Mapping[str, Any], by_token: bool, task_vars: dict[str, Any]
    ) -> Survey:
        survey, asked, kubeadm = Survey(), ReadHost("", [], [], []), None
        for __ in range(MOST_ROUNDS):
            host = Host(name, role, resolve(name, role, variables, os.environ, survey.files), survey)
            wanted = survey_request.wanted(host)
            if survey and survey_request.covered(wanted, survey):
                break
            asked, before = survey_request.combined(asked, wanted), time.time()
            survey = load(Survey, self.call(asked, task_vars).output)
            survey = replace(survey, clock=(survey.time - time.time(), survey.time - before))
            if self._task.args.get("operation") == "adopt":
                kubeadm = kubeadm or self._read_kubeadm(survey.record.data_dir or wanted.data_dir, task_vars)
                survey = replace(survey, kubeadm=kubeadm)
        own = host.settings.variables
        if own.airgap_dir:
            survey = replace(survey, bundle=catalogue.survey(own.airgap_dir))
        elif role == "server" and not host.settled and (probe := defaults.mirror_probe(own, survey)):
            survey = replace(survey, mirror=self.call(probe, task_vars).output)
        if own.patches:
            survey = replace(survey, patches=patch_files.survey(own.patches, addon_files.files_of(self, task_vars)))
            run_state.put(True, patch_host.WANTED)
        if by_token and host.settings["server"]:
            found = self.call(survey_request.discovery(host), task_vars).output
            survey = replace(survey, discovery=load(Discovery, found))
        return survey

    def _read_kubeadm(self, data_dir: str, task_vars: dict[str, Any]) -> KubeadmHost:
        found = load(KubeadmHost, self.call(ReadKubeadm(data_dir), task_vars).output)
        if not found or found.runtime:
            return found
        try:
            own = installation.parse(found)
        except SlipwayError:
            # The plan finds the same, and reports it with the other faults.
            return found
        server = self.call(own.server_request(data_dir), task_vars).output if own.is_server else {}
        return replace(found, runtime=own.runtime, server=load(KubeadmServer, server))
