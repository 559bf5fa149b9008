"""Restarts what is pending on one host, and goes back if any of it does not return."""

from __future__ import annotations

import contextlib
from typing import Any

from . import _converge, _installed, _systemd
from ._cluster_lock import server_turn
from ._component import Component, Need
from ._errors import SlipwayError
from ._layout import Layout
from ._outcome import Outcome

# Also the time that the nodes' balancers need to take a server back before the next one goes.
STEADY = 3.0
API_SERVER = "kube-apiserver"
# etcd stalls while its API server holds connections, and a leader idles once its API server has been away.
FOLLOWERS = {"etcd": (API_SERVER,), API_SERVER: ("kube-controller-manager", "kube-scheduler")}


def roll(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec["data_dir"]), Outcome()
    components = [Component.load(data) for data in spec["components"]]
    if restarts(layout, components):
        if check_mode:
            for component in restarts(layout, components):
                _installed.install(layout, component, outcome, True)
                outcome.change(f"restart {component.unit}")
        else:
            turn = server_turn(spec["server"], spec["timeout"]) if spec["server"] else contextlib.nullcontext()
            with turn:
                _restart_or_go_back(layout, restarts(layout, components), spec["timeout"], outcome)
    for name in set(spec["retired"]) & set(_installed.names(layout)):
        outcome.change(f"remove slipway-{name}")
        if not check_mode:
            _installed.uninstall(layout, name)
    return outcome


def restarts(layout: Layout, components: list[Component]) -> list[Component]:
    pending = [component for component, need in _converge.needs(layout, components) if need is Need.ROLL]
    return _with_followers(pending, components)


def _with_followers(chosen: list[Component], components: list[Component]) -> list[Component]:
    """`chosen`, and what must restart after them. `components` are in starting order."""
    names = {component.name for component in chosen}
    for component in components:
        if component.name in names:
            names.update(FOLLOWERS.get(component.name, ()))
    return [component for component in components if component.name in names]


def _restart_or_go_back(layout: Layout, components: list[Component], limit: float, outcome: Outcome) -> None:
    touched: list[Component] = []
    try:
        _restart(layout, components, limit, outcome, touched)
    except SlipwayError as error:
        previous = [
            _installed.proven(layout, component.name) or component for component in _with_followers(touched, components)
        ]
        try:
            _restart(layout, previous, limit, Outcome(), [])
        except SlipwayError as second:
            for component in previous:
                _installed.install(layout, component, Outcome(), False)
            _systemd.reload()
            _systemd.start([component.unit for component in previous if not _systemd.unit(component.unit).active])
            raise SlipwayError(f"{error}\nThe previous files were restored, and failed too. {second}") from None
        raise SlipwayError(
            f"{error}\nThe previous files were restored and are running again. Correct the option and run again."
        ) from None
    for component in components:
        _installed.prove(layout, component)


def _restart(
    layout: Layout, components: list[Component], limit: float, outcome: Outcome, touched: list[Component]
) -> None:
    for component in components:
        touched.append(component)
        if component.name == "etcd":
            _systemd.stop(f"slipway-{API_SERVER}.service")
        _converge.activate(layout, component, outcome)
        outcome.change(f"restart {component.unit}")
        good = _installed.proven(layout, component.name)
        unchanged = good is not None and good.digest == component.digest and component.name != API_SERVER
        _converge.await_health(component, limit, 0 if unchanged else STEADY)
