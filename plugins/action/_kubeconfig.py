"""Gives the controller a kubeconfig. Its key is made here, and only the public half travels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._model.access_steps import SignUser
from ..module_utils._model.key_steps import SignAdministrator
from ..module_utils._pki import x509
from ..plugin_utils._ansible import steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._plan.state.controller_steps import ExportKubeconfig
from ..plugin_utils._plan.state.inputs import CLUSTER
from ..plugin_utils._plan.state.tasks import Task


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        step = steps.planned(Task.KUBECONFIG)
        if step is None:
            return {"skipped": True}
        spec = step.spec_as(ExportKubeconfig)
        export = spec.export
        url = export.current_url(spec.leaf.lifetime, spec.leaf.groups) if export.writable() else ""
        if export.wanted and not export.writable():
            Display().warning(
                f"{export.target} cannot be written, so there is no kubeconfig here. Set {export.variable}."
            )
        elif export.wanted and not url and not self._task.check_mode:
            key = x509.new_key()
            public = x509.public_key(key)
            signing = (
                SignUser(spec.access, spec.leaf, public)
                if spec.access
                else SignAdministrator(spec.data_dir, spec.leaf, public)
            )
            signed = self.call(signing, task_vars).output
            export.write(signed["ca"], signed["certificate"], key)
        found = {"url": url or export.urls[0], "context": export.context if export.merge else ""}
        steps.set_done(Task.KUBECONFIG, CLUSTER, {**found, "path": export.target if export.writable() else ""})
        return {"changed": export.writable() and not url}
