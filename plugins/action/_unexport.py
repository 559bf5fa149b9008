"""Removes the exported kubeconfig of a cluster that is being reset."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._ansible import steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._export import removal as kubeconfig_removal
from ..plugin_utils._plan.state.controller_steps import RemoveKubeconfigs
from ..plugin_utils._plan.state.inputs import CLUSTER
from ..plugin_utils._plan.state.tasks import Task


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        step = steps.planned(Task.REMOVE_KUBECONFIG)
        if step is None:
            return {"skipped": True}
        exports = step.spec_as(RemoveKubeconfigs).exports
        removed = {kubeconfig_removal.remove(export, self._task.check_mode) for export in exports} - {""}
        steps.set_done(Task.REMOVE_KUBECONFIG, CLUSTER, {})
        return self.changed([f"remove {what}" for what in sorted(removed)])
