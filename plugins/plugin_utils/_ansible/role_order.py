"""Guards for playbooks that list the roles themselves. Without them, a role that is left out is an empty success."""

from __future__ import annotations

from ...module_utils._base.errors import SlipwayError
from .._formats.faults import name_hosts
from . import run_state

# The steps that a host's settings depend on, and what it takes to run each.
ESSENTIAL = {
    "node_start": "List the role slipway.k8s.agent for them, as servers need it too",
    "roll": "They need restarts: list the role slipway.k8s.roll before slipway.k8s.addons",
    "upgrade": "An upgrade takes several passes: import the playbook slipway.k8s.site",
}


def require_plan() -> None:
    if not run_state.has("faults"):
        raise SlipwayError("This role has no plan to follow. List the role slipway.k8s.preflight before it.")


def require_hosts_done() -> None:
    failed = set(run_state.failed_hosts())
    hosts = [host for host in run_state.get("inventory")["selected"] if host not in failed]
    for step, remedy in reversed(ESSENTIAL.items()):
        left = [host for host in hosts if run_state.has("steps", host, step) and not has_run(host, step)]
        if left:
            raise SlipwayError(f"{name_hosts(left)}: the plan is not carried out there. {remedy}.")


def has_run(host: str, step: str) -> bool:
    return run_state.has("outputs", host, step)
