"""The frame shared by the private modules. The only file here that imports Ansible."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Callable

from ansible.module_utils.basic import AnsibleModule

from ._errors import SlipwayError
from ._host_lock import host_lock
from ._outcome import Outcome

Work = Callable[[Any, bool], Outcome]


def serve(work: Work | Mapping[str, Work], *, writes: bool = True) -> None:
    """Run `work(spec, check_mode)`, or the one of several that the spec's `action` names.

    The spec is one JSON string, so that Ansible neither logs nor templates it.
    """
    module = AnsibleModule(
        argument_spec={"spec": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True
    )
    os.umask(0o022)
    lock = host_lock() if writes and not module.check_mode else contextlib.nullcontext()
    try:
        with lock:
            spec = json.loads(module.params["spec"])["slipway_spec"]
            outcome = (work if callable(work) else work[spec["action"]])(spec, module.check_mode)
    except SlipwayError as error:
        module.exit_json(error=str(error))
    except OSError as error:
        module.exit_json(error=f"{error.filename or 'The host'}: {error.strerror or error}.")
    else:
        # As text, because Ansible rewrites parts of a structured result.
        module.exit_json(outcome=json.dumps(asdict(outcome)))
