"""What the tasks of one run hand to each other.

It lives in the run's own temporary directory, which Ansible makes private and removes. Variables would put secrets
into output and fact caches, and would make each task carry every host's plan. A killed run leaves that directory
behind, so the files are encrypted.
"""

from __future__ import annotations

import os
import pickle
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from ansible import constants

from ...module_utils._base.args import STARS
from ...module_utils._model.serialization import dump
from ...module_utils._model.survey import Survey
from .._plan.state.controller_steps import ModuleCall
from .._plan.state.inputs import CLUSTER
from .._plan.state.model import Plan
from .._plan.state.tasks import Task
from . import run_key

# Starring out anything shorter would garble messages, and show by the gaps what the secret is.
SHORTEST_MASKED = 6


@dataclass(frozen=True)
class Inventory:
    # `server` or `agent`, by host.
    roles: Mapping[str, str]
    # The hosts inside --limit.
    selected: Sequence[str]


@dataclass(frozen=True)
class HostEntry:
    """What the run has read of one host."""

    # Its name or address for SSH.
    address: str
    variables: Mapping[str, Any] = field(default_factory=dict)
    # What is wrong with each variable that could not be templated.
    problems: Mapping[str, str] = field(default_factory=dict)
    survey: Survey = field(default_factory=Survey)


def _path(*parts: str) -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, "slipway", *(f"_{quote(part, safe='')}" for part in parts))


def begin() -> None:
    shutil.rmtree(_path(), ignore_errors=True)


def put(value: Any, *key: str) -> None:
    os.makedirs(_path(*key[:-1]), 0o700, exist_ok=True)
    with open(_path(*key), "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(run_key.encrypt(pickle.dumps(value)))


def get(*key: str, default: Any = None) -> Any:
    """Only this run has the key, so unpickling is safe."""
    try:
        with open(_path(*key), "rb") as stream:
            return pickle.loads(run_key.decrypt(stream.read()))
    except FileNotFoundError:
        return default


def has(*key: str) -> bool:
    return os.path.exists(_path(*key))


def inventory() -> Inventory:
    found: Inventory = get("inventory")
    return found


def host(name: str) -> HostEntry:
    """Empty for a host that the run has not tried to read."""
    found: HostEntry = get("hosts", name) or HostEntry(name)
    return found


def save_plan(plan: Plan) -> None:
    expected = []
    for host, steps in (*plan.steps.items(), (CLUSTER, plan.cluster_steps)):
        for task, step in steps.items():
            put(step, "steps", host, task)
            # Not expected: a public module leaves no record that it ran, and UPGRADE_GIVE_BACK runs only after a
            # failure.
            if not isinstance(step.spec, ModuleCall) and task is not Task.UPGRADE_GIVE_BACK:
                expected.append((host, task))
    put(expected, "expected")
    put({**plan.groups, "lead": plan.lead, "serial": plan.serial}, "groups")
    put(plan.faults, "faults")
    put(dump({"postponed": plan.postponed, **plan.summary}), "summary")


def note_changes(host: str, task: Task, changes: Sequence[str]) -> None:
    if changes:
        put(list(changes), "changes", host, task)


def changes() -> dict[str, list[str]]:
    """By host, what the steps so far have changed. The cluster's own steps have an empty name."""
    found = {}
    for host in _names_in("changes"):
        found[host] = [change for task in _names_in("changes", host) for change in get("changes", host, task)]
    return found


def _names_in(*key: str) -> list[str]:
    directory = _path(*key)
    return sorted(unquote(name[1:]) for name in os.listdir(directory)) if os.path.isdir(directory) else []


def set_failed(host: str) -> None:
    put(True, "failed", host)


def failed_hosts() -> list[str]:
    return _names_in("failed")


def masked(value: Any) -> Any:
    return starred(value, get("secrets", default=[]))


def starred(value: Any, hidden: Iterable[str]) -> Any:
    secrets = sorted((secret for secret in hidden if len(secret) >= SHORTEST_MASKED), key=len, reverse=True)

    def mask(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: mask(each) for key, each in item.items()}
        if isinstance(item, list):
            return list(map(mask, item))
        for secret in secrets if isinstance(item, str) else ():
            item = item.replace(secret, STARS)
        return item

    return mask(value)
