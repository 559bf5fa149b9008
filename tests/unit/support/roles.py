"""Reads from the roles and playbooks which steps they ask for, and in what order."""

import functools
import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[3]
# The actions that take the name of their step as an argument, and those that have only one.
NAMING = ("_step", "_reboot", "_restore_source")
FIXED = {
    "_kubeconfig": "kubeconfig",
    "_unexport": "remove_kubeconfig",
    "_snapshot_result": "snapshot_fetch",
    "_support": "support_archive",
}


@functools.cache
def steps_of(role, tasks_file="main"):
    path = ROOT / "roles" / role.removeprefix("slipway.k8s.") / "tasks" / f"{tasks_file.removesuffix('.yml')}.yml"
    return tuple(dict.fromkeys(_steps_in(yaml.safe_load(path.read_text()), role)))


@functools.cache
def plays():
    return list(_plays())


def _plays():
    """Of each play in each playbook: the group of the plan that it runs on, and its steps."""
    for path in sorted(ROOT.glob("playbooks/*.yml")):
        for play in yaml.safe_load(path.read_text()):
            if "hosts" in play:
                roles = [each if isinstance(each, str) else each["role"] for each in play.get("roles", ())]
                steps = [*(step for role in roles for step in steps_of(role)), *_steps_in(play.get("tasks", ()), "")]
                yield re.search(r"_planned', '(\w+)'", play["hosts"])[1], steps


def _steps_in(tasks, role):
    for task in tasks:
        yield from re.findall(r"_module_call', '(\w+)'", " ".join(map(str, task.get("vars", {}).values())))
        for keyword, arguments in task.items():
            action = keyword.rpartition(".")[2]
            if action in NAMING:
                yield arguments["name"]
            elif action in FIXED:
                yield FIXED[action]
            elif action in ("block", "always"):
                yield from _steps_in(arguments, role)
            elif action == "import_role":
                yield from steps_of(arguments["name"], arguments.get("tasks_from", "main"))
            elif action in ("import_tasks", "include_tasks") and not str(arguments).startswith("{{"):
                yield from steps_of(role, arguments if isinstance(arguments, str) else arguments["file"])
