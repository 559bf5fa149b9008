"""Restarts what is pending on one host, and rolls back if any of it does not become healthy."""

from __future__ import annotations

import contextlib

from .._base import systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._components import converge, etcd_version, installed, rollback
from .._etcd.cluster_lock import server_turn
from .._model.component import Component, Need, compare
from .._model.component_steps import RestartComponents

# Also the time that the nodes' balancers need to take a server back before the next one goes.
STEADY = 3.0
API_SERVER = "kube-apiserver"
# etcd stalls while its API server holds connections, and a leader idles once its API server has been away.
FOLLOWERS = {"etcd": (API_SERVER,), API_SERVER: ("kube-controller-manager", "kube-scheduler")}


def restart(spec: RestartComponents, check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec.data_dir), Outcome(list(spec.moves))
    components = list(spec.components)
    if any(each.run_by and not (installed.last_healthy(layout, each.name) or each).run_by for each in components):
        # These components become static pods during an upgrade, so the kubelet must restart now, ahead of its turn.
        components += spec.runners
    if restarts(layout, components):
        if check_mode:
            for component in restarts(layout, components):
                installed.install(layout, component, outcome, True)
                outcome.change(f"restart {component.unit}")
        else:
            turn = server_turn(spec.server, spec.timeout) if spec.server else contextlib.nullcontext()
            with turn:
                _restart_or_go_back(layout, restarts(layout, components), spec, outcome)
    for component in components:
        if component.disabled and spec.upgrading:
            installed.install(layout, component, outcome, check_mode)
            if not check_mode:
                systemd.reload()
    for name in set(spec.retired) & set(installed.names(layout)):
        outcome.change(f"remove slipway-{name}")
        if not check_mode:
            installed.uninstall(layout, name)
    return outcome


def restarts(layout: Layout, components: list[Component]) -> list[Component]:
    """The components to restart. Includes any whose new files a killed run started but never saw healthy."""
    states = installed.states(layout, [component.name for component in components])
    pending = [
        component
        for component in components
        if not component.disabled
        and (state := states[component.name]).last_healthy
        and (state.last_healthy != component.digest or compare(component, state) is Need.RESTART)
    ]
    return _with_followers(pending, components)


def _with_followers(chosen: list[Component], components: list[Component]) -> list[Component]:
    """`chosen`, and what must restart after them. `components` are in starting order."""
    names = {component.name for component in chosen}
    for component in components:
        if component.name in names:
            names.update(FOLLOWERS.get(component.name, ()))
    return [component for component in components if component.name in names]


def _runners(components: list[Component]) -> set[str]:
    return {name for component in components for name in component.run_by}


def _runners_first(components: list[Component]) -> list[Component]:
    """The kubelet restarts before its static pods, which need its new settings. Without static pods it stays last."""
    return sorted(components, key=lambda component: component.name not in _runners(components))


def _restart_or_go_back(layout: Layout, components: list[Component], spec: RestartComponents, outcome: Outcome) -> None:
    steps = {each.name: rollback.one_way_step(installed.last_healthy(layout, each.name), each) for each in components}
    touched: list[Component] = []
    kept: list[str] = []
    try:
        for component in _runners_first(components):
            touched.append(component)
            _restart(layout, component, spec.timeout, outcome)
            if steps[component.name]:
                installed.mark_healthy(layout, component)
                touched = [each for each in touched if each.name not in (component.name, *component.run_by)]
                kept.append(f"{component.unit} stays at {steps[component.name]}, as going back is not safe.")
    except SlipwayError as error:
        if steps.get("etcd") and component.name == "etcd" and _etcd_must_stay(spec, component, steps["etcd"]):
            result = f"All of etcd has taken up {steps['etcd']}, so this member cannot go back."
        else:
            result = _go_back(layout, _with_followers(touched, components), spec)
        lines = [str(error), result, *kept]
        if spec.snapshot:
            lines.append(f"The snapshot that this run took is {spec.snapshot} on {spec.snapshot_host}.")
        raise SlipwayError("\n".join(lines)) from None
    for component in components:
        installed.mark_healthy(layout, component)


def _etcd_must_stay(spec: RestartComponents, etcd: Component, version: str) -> bool:
    """Whether the cluster has moved to the new version, which rules out a rollback.

    The member is stopped first, so that the answer cannot change. If no other member can be asked, the rollback is
    tried, and etcd itself refuses one that is unsafe.
    """
    systemd.stop(etcd.unit)
    if not spec.server or not etcd_version.has_moved(spec.server, spec.members, version):
        return False
    systemd.start([etcd.unit, f"slipway-{API_SERVER}.service"])
    return True


def _go_back(layout: Layout, touched: list[Component], spec: RestartComponents) -> str:
    previous = _runners_first([installed.last_healthy(layout, component.name) or component for component in touched])
    try:
        for component in previous:
            _restart(layout, component, spec.timeout, Outcome())
    except SlipwayError as error:
        for component in previous:
            installed.install(layout, component, Outcome(), False)
        systemd.reload()
        systemd.start([component.unit for component in previous if not systemd.unit(component.unit).active])
        return f"The previous files were restored, and failed too. {error}"
    return f"The previous files were restored and are running again. {spec.advice}"


def _restart(layout: Layout, component: Component, limit: float, outcome: Outcome) -> None:
    if component.name == "etcd":
        systemd.stop(f"slipway-{API_SERVER}.service")
    converge.activate(layout, component, outcome)
    outcome.change(f"restart {component.unit}")
    good = installed.last_healthy(layout, component.name)
    unchanged = good is not None and good.digest == component.digest and component.name != API_SERVER
    converge.await_health(component, limit, 0 if unchanged else STEADY)
