"""Which host applies `slipway_patches` for a run. It is chosen between the survey and the plan."""

from __future__ import annotations

from . import run_state

WANTED = "has_patches"


def chosen() -> str:
    """A server that has joined has kubectl. Any other host has to fetch one, and must be inside the limit."""
    if not run_state.get(WANTED):
        return ""
    inventory, fallback = run_state.inventory(), ""
    for name in sorted(inventory.roles, key=lambda name: inventory.roles[name] != "server"):
        survey, is_server = run_state.host(name).survey, inventory.roles[name] == "server"
        if is_server and survey.record:
            return name
        fallback = fallback or (name if survey and name in inventory.selected else "")
        if fallback and not is_server:
            break
    return fallback
