"""Shows the cluster's status, and returns it as data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils._ansible import run_state, steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._export import status_text
from ..plugin_utils._plan.state.tasks import Task


def printable(text: str) -> str:
    """Logs and a node's own words may not steer the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        status = run_state.get("summary")["status"]
        live = steps.output(Task.STATUS_MEMBERS)
        for member in status["etcd_members"]:
            member.update(live.get(member["peer_url"], {}))
        for entry in status.get("snapshots", ()):
            entry.update(steps.output(Task.STATUS_SNAPSHOTS, entry["host"]))
        packaged = steps.output(Task.STATUS_PACKAGED)
        status["packaged"] = packaged.get("components", [])
        found = {
            node["name"]: steps.output(Task.STATUS_VOLUMES, node["host"]) for node in status["nodes"] if node["host"]
        }
        for volume in status["volumes"]:
            if found.get(volume["node"], {}).get(volume["path"]):
                volume["state"] = "present"
        hosts = {node["host"]: steps.output(Task.STATUS_HOST, node["host"]) for node in status["nodes"] if node["host"]}
        problems = [*status_text.warnings(status, hosts), *status["problems"], *packaged.get("warnings", ())]
        status["problems"] = list(map(printable, run_state.masked(problems)))
        Display().display(status_text.render(run_state.masked(status)))
        if status["problems"] and run_state.get("summary")["strict"]:
            # The role fails once the status has been published.
            return {
                "changed": False,
                "status": status,
                "failure": "\n- ".join(["These need attention:", *status["problems"]]),
            }
        for problem in status["problems"]:
            Display().warning(problem)
        return {"changed": False, "status": status}
