"""Starts a server's kubelet ahead of the control plane, for an executor whose components the kubelet runs."""

from __future__ import annotations

from .._base.outcome import Outcome
from .._base.paths import Layout
from .._cluster import identity
from .._components import converge, installed
from .._components.guard import Guard, guarded
from .._model.component import Need
from .._model.component_steps import RestartComponents, StartComponents, StartKubeletEarly, WaitForComponents
from . import rolling_restart


def start(spec: StartKubeletEarly, check_mode: bool) -> Outcome:
    with guarded() as guard:
        return _start(spec, guard, check_mode)


def _start(spec: StartKubeletEarly, guard: Guard, check_mode: bool) -> Outcome:
    layout, kubelet, outcome = Layout(spec.data_dir), spec.kubelet, Outcome()
    if spec.leaf:
        guard.stop(kubelet.unit)
        identity.sign_own(layout, spec.leaf)
        outcome.change("sign the kubelet's first certificate")
    if converge.needs(layout, [kubelet])[0][1] is Need.RESTART:
        # With its old settings it may run no static pods, and the rolling restart needs the control plane to be up.
        return rolling_restart.restart(RestartComponents(spec.data_dir, [kubelet], spec.timeout), check_mode)
    outcome.changes += converge.start(StartComponents(spec.data_dir, [kubelet], spec.timeout), check_mode).changes
    if installed.last_healthy(layout, kubelet.name):
        converge.wait(WaitForComponents(spec.data_dir, [kubelet], spec.timeout), check_mode)
    else:
        # Wait without marking it healthy: it has not served as a node yet, so these files are no rollback target.
        converge.await_health(kubelet, spec.timeout)
    return outcome
