"""Runs a private module without Ansible's wrapper, which costs the controller and the host more than most steps do.

The call still goes through the task's connection, become and environment. Where the wrapper is needed, to find a
Python or to do without pipelining, the same module runs inside it.
"""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import sources
from .remote import quiet, without_json

PLUGINS = Path(__file__).parent.parent
COMMAND_NOT_FOUND = 127
ANSWER = re.compile(r'\{"slipway_answer": .*\}')


def call(action: Any, module: str, spec: str, task_vars: Mapping[str, Any]) -> dict[str, Any] | None:
    """The module's result, or None if it has not run and needs the wrapper."""
    python = _python(action, task_vars)
    if not (python and action._is_pipelining_enabled("new")):
        return None
    command = f"{action._compute_environment_string()} {python}".strip()
    with quiet(action):
        done = action._low_level_execute_command(command, in_data=script(module, spec, bool(action._task.check_mode)))
    if found := ANSWER.search(done["stdout"]):
        return dict(json.loads(found[0])["slipway_answer"])
    if done["rc"] == COMMAND_NOT_FOUND:
        return None
    return {
        "msg": f"The step ended with status {done['rc']} and no answer.",
        "module_stderr": without_json(done["stderr"]),
        "module_stdout": without_json(done["stdout"]),
    }


def script(module: str, spec: str, check_mode: bool) -> bytes:
    code = (PLUGINS / f"modules/{module}.py").read_text(encoding="utf-8")
    launcher = (sources.DIRECTORY / "_launcher.py").read_text(encoding="utf-8")
    given = {
        "name": module,
        "module": code,
        "sources": {f"slipway.module_utils.{name}": text for name, text in sources.imported_by(code).items()},
        "request": {"spec": spec, "check_mode": check_mode},
    }
    packed = base64.b64encode(zlib.compress(json.dumps(given).encode(), 1)).decode()
    return f'{launcher}\nlaunch("{packed}")\n'.encode()


def _python(action: Any, task_vars: Mapping[str, Any]) -> str:
    """The interpreter of the host that is called, if the variables give it as a plain path."""
    delegate = action._task.delegate_to
    variables = task_vars.get("ansible_delegated_vars", {}).get(delegate, {}) if delegate else task_vars
    named = str(action._templar.template(variables.get("ansible_python_interpreter", "")))
    return named if re.fullmatch(r"/[\w./+-]+", named) else ""
