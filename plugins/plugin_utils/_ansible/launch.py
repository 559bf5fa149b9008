"""Sends a step to a host, with just the code that it needs.

Ansible's module wrapper costs more CPU time than most steps do, so the step is piped to Python as one script, through
the task's connection, become and environment. The wrapper carries it where Python must be found or pipelining is off.
"""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Mapping
from typing import Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.outcome import Outcome
from ...module_utils._model.serialization import dump
from ...module_utils._model.spec import Spec
from ...module_utils._steps.launcher import OLD_PYTHON
from . import sources
from .remote import call_quietly, quiet, without_json

COMMAND_NOT_FOUND = 127
# Ansible's module wrapper fails in these ways before any of our code runs.
WRAPPER_ON_OLD_PYTHON = re.compile(r"future feature annotations|requires (a minimum of )?Python|SyntaxError: invalid")
ANSWER = re.compile(r'\{"slipway_answer": .*\}')


def call(action: Any, spec: Spec, task_vars: dict[str, Any]) -> Outcome:
    packed = pack(spec, bool(action._task.check_mode))
    result = _piped(action, packed, task_vars) or call_quietly(
        action, "slipway.k8s._step", {"packed": packed}, task_vars
    )
    answer = json.loads(result["answer"])["slipway_answer"] if "answer" in result else result
    if "outcome" not in answer:
        details = (answer.get(key) for key in ("error", "msg", "module_stderr", "module_stdout"))
        text = "\n".join(str(detail).strip() for detail in details if detail)
        raise SlipwayError(OLD_PYTHON if WRAPPER_ON_OLD_PYTHON.search(text) else text)
    return Outcome(**answer["outcome"])


def pack(spec: Spec, check_mode: bool) -> str:
    model = type(spec).__module__.rpartition("module_utils.")[2]
    given = {
        "sources": sources.needed_by("_steps.serve", model, spec.function.rpartition(".")[0]),
        "arguments": [f"{model}.{type(spec).__name__}", dump(spec), check_mode],
    }
    return base64.b64encode(zlib.compress(json.dumps(given).encode(), 1)).decode()


def script(packed: str) -> bytes:
    return sources.launcher(f'launch("{packed}")').encode()


def _piped(action: Any, packed: str, task_vars: Mapping[str, Any]) -> dict[str, Any] | None:
    """A result like the wrapper's, or None if the step has not run and needs the wrapper."""
    python = _python(action, task_vars)
    if not (python and action._is_pipelining_enabled("new")):
        return None
    with quiet(action):
        command = f"{action._compute_environment_string()} {python}".strip()
        done = action._low_level_execute_command(command, in_data=script(packed))
    if found := ANSWER.search(done["stdout"]):
        return {"answer": found[0]}
    if done["rc"] == COMMAND_NOT_FOUND:
        return None
    return {
        "msg": f"The step ended with status {done['rc']} and no answer.",
        "module_stderr": without_json(done["stderr"]),
        "module_stdout": without_json(done["stdout"]),
    }


def _python(action: Any, task_vars: Mapping[str, Any]) -> str:
    """The interpreter of the host that is called, if the variables give it as a plain path."""
    delegate = action._task.delegate_to
    variables = task_vars.get("ansible_delegated_vars", {}).get(delegate, {}) if delegate else task_vars
    named = str(action._templar.template(variables.get("ansible_python_interpreter", "")))
    return named if re.fullmatch(r"/[\w./+-]+", named) else ""
