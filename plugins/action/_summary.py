"""Closes a run, and publishes its result."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._ansible import role_order, run_state, steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._formats.faults import name_hosts
from ..plugin_utils._plan.operations import artifact
from ..plugin_utils._plan.state.tasks import Task


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        summary = run_state.get("summary")
        export = steps.output(Task.KUBECONFIG)
        failed, check = run_state.failed_hosts(), bool(self._task.check_mode)
        if not (check or failed or _uses_tags(task_vars)):
            role_order.require_all_done()
        if "nodes" in summary and not check:
            shown = lines(summary, export, failed, limited=bool(task_vars.get("ansible_limit")))
            Display().display(run_state.masked("\n".join(shown)))
        if "success" in summary and not (check or failed):
            Display().display(summary["success"])
            if worked := steps.output(Task.VERIFY_INSIDE).get("worked"):
                Display().display(f"These work too: {', '.join(worked)}.")
        if summary["postponed"]:
            raise SlipwayError("\n".join(["Not all was done:", *(f"- {line}" for line in summary["postponed"])]))
        if not summary["artifact"]:
            return {"changed": False}
        ca = steps.output(Task.ADMIT).get("ca", "")
        result = artifact.final(summary, failed, endpoint=export.get("url", ""), ca=ca, check=check)
        # Returned in the form that set_stats uses, which saves a task.
        stats = {"data": {"slipway_result": result}, "per_host": False, "aggregate": False}
        return {"changed": False, "ansible_stats": stats}


def _uses_tags(task_vars: Mapping[str, Any]) -> bool:
    return list(task_vars["ansible_run_tags"]) != ["all"] or bool(task_vars["ansible_skip_tags"])


def lines(summary: Mapping[str, Any], export: Mapping[str, str], failed: list[str], *, limited: bool) -> list[str]:
    done = {host: node for host, node in summary["nodes"].items() if host not in failed}
    rows = {"Cluster": f"{summary['cluster']}, Kubernetes {summary['version']}"}
    for role in ("server", "agent"):
        rows[f"{role.title()}s"] = name_hosts([node["name"] for node in done.values() if node["role"] == role])
    rows["Limit"] = "nodes outside it are not listed" if limited else ""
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
