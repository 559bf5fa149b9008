"""Closes a run of site.yml."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._errors import SlipwayError
from ..plugin_utils import _run_state
from ..plugin_utils._action import Action
from ..plugin_utils._faults import name_hosts


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        summary = _run_state.get("summary")
        if "nodes" in summary and not self._task.check_mode:
            export = _run_state.get("outputs", _run_state.CLUSTER, "kubeconfig", default={})
            Display().display(_run_state.masked("\n".join(lines(summary, export, _run_state.failed_hosts()))))
        if summary["postponed"]:
            raise SlipwayError("\n".join(["Not all was done:", *(f"- {line}" for line in summary["postponed"])]))
        return {"changed": False}


def lines(summary: Mapping[str, Any], export: Mapping[str, str], failed: list[str]) -> list[str]:
    done = {host: node for host, node in summary["nodes"].items() if host not in failed}
    rows = {"Cluster": f"{summary['cluster']}, Kubernetes {summary['version']}"}
    for role in ("server", "agent"):
        rows[f"{role.title()}s"] = name_hosts([node["name"] for node in done.values() if node["role"] == role])
    rows["Not done"] = name_hosts([*summary["unread"], *filter(None, failed)])
    rows["Endpoint"] = export.get("url", "")
    if export.get("path"):
        choice = (
            f"--context {shlex.quote(export['context'])}"
            if export["context"]
            else f"--kubeconfig {shlex.quote(export['path'])}"
        )
        rows["Next"] = f"kubectl {choice} get nodes"
    else:
        rows["Next"] = "kubectl get nodes, as root on a server"
    return [*(f"{name + ':':<10}{value}" for name, value in rows.items() if value), *summary["notes"]]
