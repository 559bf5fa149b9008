"""Starts a server's kubelet ahead of the control plane, for an executor whose components the kubelet runs."""

from __future__ import annotations

from typing import Any

from . import _converge, _identity, _installed, _roll, _systemd
from ._component import Component, Need
from ._layout import Layout
from ._outcome import Outcome


def start(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec["data_dir"]), Outcome()
    [kubelet] = map(Component.load, spec["components"])
    if spec["leaf"]:
        _systemd.stop(kubelet.unit)
        _identity.sign_own(layout, spec["leaf"])
        outcome.change("sign the kubelet's first certificate")
    if _converge.needs(layout, [kubelet])[0][1] is Need.ROLL:
        # As it runs now it may take no pods, and the roll waits for a control plane that it has yet to start.
        return _roll.roll({**spec, "server": None, "retired": []}, check_mode)
    outcome.changes += _converge.start(spec, check_mode).changes
    if _installed.proven(layout, kubelet.name):
        _converge.wait(spec, check_mode)
    else:
        # It has not served as a node yet, so it is no generation to go back to.
        _converge.await_health(kubelet, spec["timeout"])
    return outcome
