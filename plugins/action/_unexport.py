"""Removes the exported kubeconfig of a cluster that is being reset."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _run_state, _unexport
from ..plugin_utils._action import Action
from ..plugin_utils._export import Export


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        step, rehearsal = _run_state.step(_run_state.CLUSTER, "unexport"), self._task.check_mode
        if step is None:
            return {"skipped": True}
        removed = {_unexport.remove(Export(**fields), rehearsal) for fields in step.spec["exports"]} - {""}
        if not removed:
            return {"changed": False}
        changes = [f"remove {what}" for what in sorted(removed)]
        return {"changed": True, "would" if rehearsal else "did": changes, "_ansible_verbose_always": rehearsal}
