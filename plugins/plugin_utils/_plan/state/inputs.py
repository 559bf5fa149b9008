"""Placeholders for those fields of a spec that are known only while the run is under way.

The functions return Any so that a placeholder can stand in a field of any type. `_ansible/steps.py` fills them in.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .tasks import Task

# In place of a host's name, for the steps that run once.
CLUSTER = ""


@dataclass(frozen=True)
class Output:
    task: Task
    key: str
    host: str


@dataclass(frozen=True)
class Outputs:
    task: Task
    key: str
    hosts: tuple[str, ...]


class FromRun(Enum):
    FAILED_HOSTS = "the hosts that have failed so far"
    NODE_TOOL = "node.pyz, which is too large to repeat in each host's steps"


def output_of(task: Task, key: str, host: str = CLUSTER) -> Any:
    """What an earlier step gave. In check mode that step has not run, and this is empty."""
    return Output(task, key, host)


def outputs_of(task: Task, key: str, hosts: Sequence[str]) -> Any:
    """The same by host, from those of these hosts that have not failed."""
    return Outputs(task, key, tuple(hosts))


def failed_hosts() -> Any:
    return FromRun.FAILED_HOSTS


def node_tool() -> Any:
    return FromRun.NODE_TOOL
