"""Reads an addon's source on the controller, and has the task's host apply it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..module_utils._base.outcome import Outcome
from ..module_utils._model.addon_steps import PackagedAddons, ReadServer
from ..module_utils._model.serialization import load
from ..module_utils._model.survey import Survey
from ..plugin_utils._addons import declared, loading
from ..plugin_utils._addons.model import Addons
from ..plugin_utils._ansible import addon_files, inventory, push
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.run_state import starred
from ..plugin_utils._bundle import catalogue
from ..plugin_utils._formats.faults import Fault, describe
from ..plugin_utils._options import scalars
from ..plugin_utils._options.report import Report
from ..plugin_utils._options.resolve import resolve
from ..plugin_utils._options.settings import Settings
from ..plugin_utils._plan.state.model import Host
from ..plugin_utils._plan.state.packaged import displaced_by
from ..plugin_utils._plan.steps import addon_specs

STATES = ("present", "absent")
# Of the inventory's variables, these matter here.
USED = (
    *("slipway_env", "extra_service_envs", "slipway_ca_certificates", "slipway_wait_timeout", "slipway_addon_runner"),
    *("slipway_versions", "slipway_mirror", "slipway_checksums", "slipway_airgap_dir", "airgap_dir"),
)


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        self._secrets = declared.secrets_in(dict(args))
        try:
            outcome = self._converge(dict(args), task_vars)
        except SlipwayError as error:
            return {"failed": True, "msg": starred(str(error), self._secrets)}
        outcome = Outcome(**starred(vars(outcome), self._secrets))
        for notice in outcome.notices:
            Display().warning(notice)
        diff = {"diff": outcome.diffs} if outcome.diffs and self._task.diff else {}
        return {"changed": bool(outcome.changes), "changes": outcome.changes, **diff}

    def masked(self, progress: str) -> str:
        return str(starred(super().masked(progress), self._secrets))

    def _converge(self, args: dict[str, Any], task_vars: dict[str, Any]) -> Outcome:
        state = args.pop("state", None) or "present"
        if state not in STATES:
            raise SlipwayError(f"state must be {' or '.join(STATES)}.")
        if scalars.is_empty(args.get("name")):
            raise SlipwayError("The option `name` is required.")
        # Removing an addon does not read its source, which may no longer exist.
        wanted = declared.one(args) if state == "present" else declared.to_remove(args)
        settings = self._settings(task_vars)
        variables = settings.variables
        addons = self._load(wanted, settings, task_vars) if state == "present" else Addons()
        found = load(Survey, self.call(ReadServer(), task_vars).output)
        if variables.airgap_dir:
            found = replace(found, bundle=catalogue.survey(variables.airgap_dir))
        host = Host("", "server", settings, found)
        faults: list[Fault] = []
        cluster, absent = host.record.cluster, [] if state == "present" else [wanted.name]
        listed = addon_specs.for_cluster(addons, host, cluster, faults)
        helm_step = addon_specs.helm_download(host, faults) if addons.has_charts else None
        _raise(faults)
        before = push.call(self, helm_step, task_vars) if helm_step else Outcome()
        displaced = PackagedAddons(absent=sorted(name for addon in addons.listed for name in displaced_by(addon)))
        spec = addon_specs.run(host, cluster, host.record.access, listed)
        spec = replace(spec, owner="module", absent=absent, packaged=displaced)
        outcome = push.call(self, spec, task_vars)
        return Outcome([*before.changes, *outcome.changes], outcome.diffs, [*addons.warnings, *outcome.notices])

    def _settings(self, task_vars: dict[str, Any]) -> Settings:
        used = {name: task_vars[name] for name in USED if name in task_vars}
        written, problems = inventory.variables_of(used, self._templar.template)
        settings = resolve("", "server", written, {}, {})
        self._secrets |= set(settings.secrets)
        _raise([*settings.faults, *(Fault("", name, problem, "") for name, problem in problems.items())])
        return settings

    def _load(self, wanted: declared.Declared, settings: Settings, task_vars: dict[str, Any]) -> Addons:
        files = addon_files.files_of(self, task_vars, inventory_first=False)
        fetch = addon_files.fetch_on_host(self, task_vars, settings.variables)
        addons = loading.load([wanted], files, fetch, Report(""), settings.variables.airgap_dir)
        self._secrets |= set(addons.secrets)
        _raise([replace(fault, variable="") for fault in addons.faults])
        if [addon["name"] for addon in addons.listed] != [wanted.name]:
            raise SlipwayError("The manifest holds a HelmChart. Give the chart a task of its own, with `chart`.")
        return addons


def _raise(faults: list[Fault]) -> None:
    if faults:
        raise SlipwayError("\n".join(describe(faults)))
