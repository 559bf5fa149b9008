"""The frame shared by the private modules. The only file here that imports Ansible."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Callable

from .._base import progress
from .._base.errors import SlipwayError
from .._base.host_lock import host_lock
from .._base.journal import say
from .._base.outcome import Outcome

Work = Callable[[Any, bool], Outcome]
# The spec and the mode, if _launcher has started the module. If not, Ansible's wrapper has.
launched: dict[str, Any] = {}


def serve(work: Work | Mapping[str, Work], *, writes: bool = True) -> None:
    """Run `work(spec, check_mode)`, or the one of several that the spec's `action` names.

    The spec is one JSON string, so that Ansible neither logs nor templates it.
    """
    if launched:
        say(json.dumps({"slipway_answer": _answer(work, writes, **launched)}))
        return
    from ansible.module_utils.basic import AnsibleModule

    module = AnsibleModule(
        argument_spec={"spec": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True
    )
    module.exit_json(**_answer(work, writes, module.params["spec"], module.check_mode))


def _answer(work: Work | Mapping[str, Work], writes: bool, spec: str, check_mode: bool) -> dict[str, str]:
    os.umask(0o022)
    lock = host_lock() if writes and not check_mode else contextlib.nullcontext()
    try:
        with progress.reported(), lock:
            wanted = json.loads(spec)["slipway_spec"]
            outcome = (work if callable(work) else work[wanted["action"]])(wanted, check_mode)
    except SlipwayError as error:
        return {"error": str(error)}
    except OSError as error:
        return {"error": f"{error.filename or 'The host'}: {error.strerror or error}."}
    # As text, because Ansible rewrites parts of a structured result.
    return {"outcome": json.dumps(asdict(outcome))}
