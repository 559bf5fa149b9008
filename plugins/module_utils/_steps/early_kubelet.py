"""Starts a server's kubelet ahead of the control plane, for an executor whose components the kubelet runs."""

from __future__ import annotations

from typing import Any

from .._base import systemd
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._cluster import identity
from .._components import converge, installed
from .._model.component import Component, Need
from . import rolling_restart


def start(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec["data_dir"]), Outcome()
    [kubelet] = map(Component.load, spec["components"])
    if spec["leaf"]:
        systemd.stop(kubelet.unit)
        identity.sign_own(layout, spec["leaf"])
        outcome.change("sign the kubelet's first certificate")
    if converge.needs(layout, [kubelet])[0][1] is Need.ROLL:
        # As it runs now it may take no pods, and the roll waits for a control plane that it has yet to start.
        return rolling_restart.roll({**spec, "server": None, "retired": []}, check_mode)
    outcome.changes += converge.start(spec, check_mode).changes
    if installed.proven(layout, kubelet.name):
        converge.wait(spec, check_mode)
    else:
        # It has not served as a node yet, so it is no generation to go back to.
        converge.await_health(kubelet, spec["timeout"])
    return outcome
