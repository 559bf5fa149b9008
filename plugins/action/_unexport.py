"""Removes the exported kubeconfig of a cluster that is being reset."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._ansible import run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._export import removal as kubeconfig_removal
from ..plugin_utils._export.kubeconfig import Export


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        step, rehearsal = run_state.step(run_state.CLUSTER, "unexport"), self._task.check_mode
        if step is None:
            return {"skipped": True}
        removed = {kubeconfig_removal.remove(Export(**fields), rehearsal) for fields in step.spec["exports"]} - {""}
        if not removed:
            return {"changed": False}
        changes = [f"remove {what}" for what in sorted(removed)]
        return {"changed": True, "would" if rehearsal else "did": changes, "_ansible_verbose_always": rehearsal}
