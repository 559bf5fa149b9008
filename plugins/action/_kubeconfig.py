"""Gives the controller an admin kubeconfig. Its key is made here, and only the public half travels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._pki import x509
from ..plugin_utils._ansible import run_state
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._export.kubeconfig import Export


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        step = run_state.step(run_state.CLUSTER, "kubeconfig")
        if step is None:
            return {"skipped": True}
        export = Export(**step.spec["export"])
        url = export.current_url(step.spec["leaf"]["lifetime"]) if export.writable() else ""
        if export.wanted and not export.writable():
            Display().warning(
                f"{export.target} cannot be written, so there is no kubeconfig here. Set {export.variable}."
            )
        elif export.wanted and not url and not self._task.check_mode:
            key = x509.new_key()
            signed = self.call("_kubeconfig", {**step.spec, "public_key": x509.public_key(key)}, task_vars).output
            export.write(signed["ca"], signed["certificate"], key)
        found = {"url": url or export.urls[0], "context": export.context if export.merge else ""}
        run_state.put(
            {**found, "path": export.target if export.writable() else ""}, "outputs", run_state.CLUSTER, "kubeconfig"
        )
        return {"changed": export.writable() and not url}
