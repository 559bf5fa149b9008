"""Runs a module whose arguments or result are secret, without hiding the task's own result."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any


def call_quietly(
    action: Any, module_name: str, module_args: Mapping[str, Any], task_vars: dict[str, Any] | None
) -> dict[str, Any]:
    """Nothing of the call reaches `-vvv` or the host's journal. The caller must strip secrets from the result."""
    with quiet(action):
        result = dict(
            action._execute_module(module_name=module_name, module_args=dict(module_args), task_vars=task_vars)
        )
    result.pop("invocation", None)
    for key in ("module_stdout", "module_stderr"):
        if result.get(key):
            result[key] = without_json(result[key])
    return result


def without_json(output: str) -> str:
    """Output that could not be parsed comes back raw. Its JSON may be secret; the rest explains the failure."""
    return "\n".join(line for line in output.splitlines() if '{"' not in line)


@contextlib.contextmanager
def quiet(action: Any) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        # Connections ask their play context whether to print; the module is told what the task says.
        for holder in (action._play_context, action._connection._play_context, action._task):
            stack.enter_context(_no_log(holder))
        yield


@contextlib.contextmanager
def _no_log(holder: Any) -> Iterator[None]:
    before = holder.no_log
    holder.no_log = True
    try:
        yield
    finally:
        holder.no_log = before
