"""Copies to a host the bundle's files that a step says it lacks."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.outcome import Outcome
from ...module_utils._base.progress import doing
from ...module_utils._model.downloads import LACKS
from ...module_utils._model.spec import BundleSpec, Spec


def call(action: Any, spec: Spec, task_vars: dict[str, Any]) -> Outcome:
    """As `action.call`. The files go to the login user's temporary directory, which the action removes at its end."""
    outcome: Outcome = action.call(spec, task_vars)
    if not isinstance(spec, BundleSpec) or LACKS not in outcome.output:
        return outcome
    shell, delivered = action._connection._shell, {}
    directory = shell.tmpdir or action._make_tmp_path()
    for number, path in enumerate(outcome.output[LACKS]):
        delivered[path] = shell.join_path(directory, f"bundled-{number}")
        try:
            with doing(f"copying {os.path.basename(path)} ({number + 1} of {len(outcome.output[LACKS])})"):
                action._transfer_file(os.path.join(spec.bundle, path), delivered[path])
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise SlipwayError(
                f"{path} could not be copied from slipway_airgap_dir to {directory}. Check the space there, or set "
                f"ansible_remote_tmp. {error}"
            ) from None
    outcome = action.call(replace(spec, delivered=delivered), task_vars)  # type: ignore[type-var]
    if LACKS in outcome.output:
        raise SlipwayError(f"The host lost {', '.join(outcome.output[LACKS])} during this step. Run again.")
    return outcome
