"""What the tasks of one run hand to each other.

It lives in the run's own temporary directory, which Ansible makes private and removes. Variables would put secrets
into output and fact caches, and would make each task carry every host's plan.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any
from urllib.parse import quote, unquote

from ansible import constants

from ...module_utils._base.args import STARS
from .._plan.state.model import Plan, Step

CLUSTER = ""
# Starring out anything shorter would garble messages, and show by the gaps what the secret is.
SHORTEST_MASKED = 6


def _path(*parts: str) -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, "slipway", *(f"_{quote(part, safe='')}" for part in parts))


def begin() -> None:
    shutil.rmtree(_path(), ignore_errors=True)


def put(value: Any, *key: str) -> None:
    os.makedirs(_path(*key[:-1]), 0o700, exist_ok=True)
    with open(_path(*key), "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        json.dump(value, stream)


def get(*key: str, default: Any = None) -> Any:
    try:
        with open(_path(*key)) as stream:
            return json.load(stream)
    except FileNotFoundError:
        return default


def has(*key: str) -> bool:
    return os.path.exists(_path(*key))


def save_plan(plan: Plan) -> None:
    for host, steps in (*plan.steps.items(), (CLUSTER, plan.cluster_steps)):
        for name, each in steps.items():
            put(vars(each), "steps", host, name)
    put({**plan.groups, "lead": plan.lead, "serial": plan.serial}, "groups")
    put([asdict(fault) for fault in plan.faults], "faults")
    put({"postponed": plan.postponed, **plan.summary}, "summary")


def step(host: str, name: str) -> Step | None:
    found = get("steps", host, name)
    return Step(**found) if found else None


def set_failed(host: str) -> None:
    put(True, "failed", host)


def failed_hosts() -> list[str]:
    directory = _path("failed")
    return sorted(unquote(name[1:]) for name in os.listdir(directory)) if os.path.isdir(directory) else []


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
