"""Closes a run, and publishes its result."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._ansible import role_order, run_state, steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._export import changes_text
from ..plugin_utils._formats.faults import name_hosts
from ..plugin_utils._plan.operations import artifact
from ..plugin_utils._plan.state.tasks import Task

WIDTH = 11


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        summary = run_state.get("summary")
        export = steps.output(Task.KUBECONFIG)
        failed, check = run_state.failed_hosts(), bool(self._task.check_mode)
        if not (check or failed or _uses_tags(task_vars)):
            role_order.require_all_done()
        if "nodes" in summary and not check:
            shown = lines(summary, export, failed, run_state.changes(), limited=bool(task_vars.get("ansible_limit")))
            Display().display(run_state.masked("\n".join(shown)))
        if "success" in summary and not (check or failed):
            rebooted = _joined(changes_text.rows(run_state.changes(), ())).get("Rebooted", "")
            Display().display("\n".join([*_aligned({"Rebooted": rebooted}), summary["success"]]))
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


def lines(
    summary: Mapping[str, Any],
    export: Mapping[str, str],
    failed: list[str],
    changes: Mapping[str, list[str]],
    *,
    limited: bool,
) -> list[str]:
    done = {host: node for host, node in summary["nodes"].items() if host not in failed}
    rows = {"Cluster": f"{summary['cluster']}, Kubernetes {summary['version']}"}
    for role in ("server", "agent"):
        rows[f"{role.title()}s"] = name_hosts([node["name"] for node in done.values() if node["role"] == role])
    rows["Limit"] = "nodes outside it are not listed" if limited else ""
    rows["Not done"] = name_hosts([*summary["unread"], *filter(None, failed)])
    rows["Endpoint"] = export.get("url", "")
    joined = [host for host in summary["joining"] if host in done]
    # A new cluster's own objects are no news either.
    news = {host: listed for host, listed in changes.items() if host or len(joined) < len(summary["nodes"])}
    rows.update(_joined(changes_text.rows(news, joined)))
    if rows["Not done"] or summary["postponed"]:
        rows["Next"] = "cure what is named above, and run site.yml again"
    elif export.get("path"):
        choice = (
            f"--context {shlex.quote(export['context'])}"
            if export["context"]
            else f"--kubeconfig {shlex.quote(export['path'])}"
        )
        rows["Next"] = f"kubectl {choice} get nodes"
    else:
        rows["Next"] = "kubectl get nodes, as root on a server"
    return [*_aligned(rows), *summary["notes"]]


def _joined(rows: Mapping[str, list[str]]) -> dict[str, str]:
    return {name: f"\n{'':<{WIDTH}}".join(lines) for name, lines in rows.items()}


def _aligned(rows: Mapping[str, str]) -> list[str]:
    return [f"{name + ':':<{WIDTH}}{value}" for name, value in rows.items() if value]
