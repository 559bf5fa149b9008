"""Restarts what is pending on one host, and rolls back if any of it does not become healthy and do its work."""

from __future__ import annotations

import contextlib
import os
from functools import partial

from .._base import systemd
from .._base.errors import SlipwayError, describe
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._components import converge, etcd_version, installed, prerequisites, rollback
from .._components.guard import Guard, guarded, insist_on_room
from .._components.work_checks import API_SERVER, WorkChecks
from .._etcd import space
from .._etcd.client import Etcd
from .._etcd.cluster_lock import LockLostError, server_turn
from .._model.component import Component, Need, compare
from .._model.component_steps import RestartComponents

# Also the time that the nodes' balancers need to take a server back before the next one goes.
STEADY = 3.0
API_UNIT = f"slipway-{API_SERVER}.service"
# etcd stalls while its API server holds connections, and a leader idles once its API server has been away.
FOLLOWERS = {"etcd": (API_SERVER,), API_SERVER: ("kube-controller-manager", "kube-scheduler")}


def restart(spec: RestartComponents, check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec.data_dir), Outcome(list(spec.moves))
    components = list(spec.components)
    if any(each.run_by and not (installed.last_healthy(layout, each.name) or each).run_by for each in components):
        # These components become static pods during an upgrade, so the kubelet must restart now, ahead of its turn.
        components += spec.runners
    if pending := restarts(layout, components):
        _check_first(layout, pending, spec, check_mode)
        if check_mode:
            insist_on_room(prerequisites.room(layout, pending))
            for component in pending:
                installed.install(layout, component, outcome, True)
                outcome.change(f"restart {component.unit}")
        else:
            turn = server_turn(spec.server, spec.timeout) if spec.server else None
            with guarded([each.unit for each in pending], room=prerequisites.room(layout, pending), turn=turn) as guard:
                _restart_or_go_back(layout, pending, spec, guard, outcome)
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


def _check_first(layout: Layout, components: list[Component], spec: RestartComponents, check_mode: bool) -> None:
    # In check mode, the steps before this one have not brought the programs and certificates that they would.
    if not check_mode:
        prerequisites.insist_on_files(layout, components)
    etcd, good = (
        next((each for each in components if each.name == "etcd"), None),
        installed.last_healthy(layout, "etcd"),
    )
    if spec.server and etcd and good and (not check_mode or os.path.exists(spec.server.etcdctl)):
        prerequisites.insist_on_quota(good, etcd, partial(space.size, Etcd.of(spec.server)))


def _restart_or_go_back(
    layout: Layout, components: list[Component], spec: RestartComponents, guard: Guard, outcome: Outcome
) -> None:
    previous = {each.name: installed.last_healthy(layout, each.name) or each for each in components}
    steps = {each.name: rollback.one_way_step(previous[each.name], each) for each in components}
    work = WorkChecks(spec, previous)
    touched: list[Component] = []
    kept: list[str] = []
    on_watch: list[tuple[Component, converge.Healthy]] = []
    # While etcd tries a new minor version, whether it may go back depends on the other members.
    etcd_on_trial = None
    try:
        for component in _runners_first(components):
            touched.append(component)
            converge.stage(layout, component, outcome)
            _stop(component, components, guard)
            etcd_on_trial = component if component.name == "etcd" and steps["etcd"] else None
            work.starting(component.name)
            systemd.start([component.unit])
            outcome.change(f"restart {component.unit}")
            steady = _steady(component, previous[component.name])
            if component.name in FOLLOWERS or component.name in _runners(components):
                converge.await_health(component, spec.timeout, steady)
            else:
                healthy = converge.await_health(component, spec.timeout)
                on_watch += [(component, healthy)] if steady else []
            # etcd may still go back if it does no work. An API server may not, once it has been healthy.
            if component.name == "etcd":
                work.await_component("etcd")
            if steps[component.name]:
                touched = [each for each in touched if each.name not in (component.name, *component.run_by)]
                kept.append(f"{component.unit} stays at {steps[component.name]}, as going back is not safe.")
                etcd_on_trial = None
                installed.mark_healthy(layout, component)
            if component.name != "etcd":
                work.await_component(component.name)
        # Nothing was built on these, so their seconds of steady running have passed side by side.
        for each, healthy in on_watch:
            converge.await_health(each, spec.timeout, STEADY, healthy)
        work.await_node()
    except LockLostError:
        # Going back would be a restart too. The next run finishes what has been restarted and not marked healthy.
        converge.stage(layout, previous[component.name], Outcome())
        raise
    except Exception as error:
        guard = guard.without_turn()
        if etcd_on_trial and _etcd_must_stay(spec, etcd_on_trial, steps["etcd"], guard):
            result = f"All of etcd has taken up {steps['etcd']}, so this member cannot go back."
        else:
            back = [previous[each.name] for each in _with_followers(touched, components)]
            result = _go_back(layout, back, spec, guard, work)
        lines = [describe(error), result, *kept]
        if spec.snapshot:
            lines.append(f"The snapshot that this run took is {spec.snapshot} on {spec.snapshot_host}.")
        raise SlipwayError("\n".join(filter(None, lines))) from None
    for component in components:
        installed.mark_healthy(layout, component)


def _etcd_must_stay(spec: RestartComponents, etcd: Component, version: str, guard: Guard) -> bool:
    """Whether the cluster has moved to the new version, which rules out a rollback.

    The member is stopped first, so that the answer cannot change. If no other member can be asked, the rollback is
    tried, and etcd itself refuses one that is unsafe.
    """
    with contextlib.suppress(SlipwayError):
        guard.stop(etcd.unit)
    return bool(spec.server and etcd_version.has_moved(spec.server, spec.members, version))


def _go_back(layout: Layout, previous: list[Component], spec: RestartComponents, guard: Guard, work: WorkChecks) -> str:
    """Restarts only what no longer runs from these files."""
    if not previous:
        return ""
    try:
        restarting = _with_followers(_astray(layout, previous), previous)
        for component in _runners_first(previous):
            converge.stage(layout, component, Outcome())
            if component in restarting:
                _stop(component, previous, guard)
                systemd.start([component.unit])
                converge.await_health(component, spec.timeout, _steady(component, component))
                if component.name == "etcd":
                    work.lift_own_alarm()
    except (SlipwayError, OSError) as error:
        return _go_back_without_waiting(layout, previous, describe(error))
    return f"The previous files were restored and are running again. {spec.advice}"


def _go_back_without_waiting(layout: Layout, previous: list[Component], problem: str) -> str:
    unwritten = []
    for component in previous:
        try:
            converge.stage(layout, component, Outcome())
        except (SlipwayError, OSError):
            unwritten.append(component.unit)
    # The guard starts whatever is still stopped after this.
    with contextlib.suppress(SlipwayError, OSError):
        systemd.start([each.unit for each in _astray(layout, previous) if each.unit not in unwritten])
    if unwritten:
        return f"The previous files of {', '.join(unwritten)} could not be restored. {problem}"
    return f"The previous files were restored, and failed too. {problem}"


def _astray(layout: Layout, components: list[Component]) -> list[Component]:
    states = installed.states(layout, [component.name for component in components])
    return [component for component in components if states[component.name].running != component.digest]


def _stop(component: Component, restarting: list[Component], guard: Guard) -> None:
    if component.name == "etcd" and any(each.name == API_SERVER for each in restarting):
        guard.stop(API_UNIT)
    guard.stop(component.unit)


def _steady(component: Component, before: Component) -> float:
    """How long it must stay healthy. A timer has no process that could end."""
    unchanged = before.digest == component.digest and component.name != API_SERVER
    return 0 if unchanged or component.unit.endswith(".timer") else STEADY
