"""Brings components up without restarting one that is serving.

Starting and waiting are separate steps for components that need other hosts. Otherwise, with `--forks 1`, one host
would wait for another that has not been started yet.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._base import systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.waiting import PermanentError, wait_for
from .._model.checks import ContainerdServes, SocketAccepts
from .._model.component import Component, Need, compare
from .._model.component_steps import StartComponents, WaitForComponents
from . import etcd_damage, health_checks, installed, prerequisites
from .guard import guarded
from .rollback import one_way_step

CRASHES = 3
# Shorter than a unit's pause between restarts, so that no crash goes unseen.
UNIT_LOOK_SECONDS = 1.5
LOG_TAIL_BYTES = 64 * 1024
# In seconds. A unit that keeps exiting has done so several times by then.
LATELY = 30


@dataclass(frozen=True)
class Healthy:
    """Since when one process of a component has been seen healthy."""

    invocation: str
    since: float


def needs(layout: Layout, components: Sequence[Component]) -> list[tuple[Component, Need]]:
    states = installed.states(layout, [component.name for component in components])
    return [(component, compare(component, states[component.name])) for component in components]


def start(spec: StartComponents, check_mode: bool) -> Outcome:
    # An earlier step may have stopped some of them, and left it to this one to start them.
    with guarded([each.unit for each in spec.components if not (check_mode or each.disabled)]):
        outcome = _start(spec, check_mode)
    if spec.wait:
        wait(WaitForComponents(spec.data_dir, spec.components, spec.timeout), check_mode)
    return outcome


def _start(spec: StartComponents, check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec.data_dir), Outcome()
    found = [
        (component, Need.START if _lost_socket(component, need) else need)
        for component, need in needs(layout, spec.components)
    ]
    work = [(component, need) for component, need in found if need in (Need.START, Need.REPAIR)]
    for component, need in work:
        if component.name == "etcd" and need is Need.START:
            _insist_on_quota(layout, component)
        installed.install(layout, component, outcome, check_mode)
        outcome.change(f"{'start' if need is Need.START else 'install'} {component.unit}")
    if work and not check_mode:
        names = [component.unit for component, __ in work]
        systemd.enable(names)
        if not (spec.reload_later and _read_by_systemd(names)):
            systemd.reload()
        systemd.start([component.unit for component, need in work if need is Need.START])
    return outcome


def _insist_on_quota(layout: Layout, etcd: Component) -> None:
    """A stopped member takes new settings without the rolling restart. After a refusal it starts with those it has."""
    if (good := installed.last_healthy(layout, "etcd")) and os.path.exists(layout.database):
        prerequisites.insist_on_quota(good, etcd, lambda: os.path.getsize(layout.database))


def _lost_socket(component: Component, need: Need) -> bool:
    """Another containerd takes the socket's path when it starts. Ours binds it again only at a restart."""
    if need not in (Need.REPAIR, Need.HEALTH_CHECK) or not isinstance(component.health, ContainerdServes):
        return False
    return bool(health_checks.problem(SocketAccepts(component.health.address)))


def _read_by_systemd(names: Sequence[str]) -> bool:
    """systemd reads a new unit when it is first asked about it. Only the target that wants it needs a reload."""
    return all(unit.loaded and unit.enabled and not unit.outdated for unit in systemd.units(names).values())


def wait(spec: WaitForComponents, check_mode: bool) -> Outcome:
    layout = Layout(spec.data_dir)
    if check_mode:
        return Outcome()
    for component, need in needs(layout, spec.components):
        if need is Need.RESTART or component.disabled:
            continue
        try:
            await_health(component, spec.timeout)
        except SlipwayError as error:
            if component.name == "etcd" and (damage := etcd_damage.diagnosis(layout, _whole_log(component))):
                raise SlipwayError(f"{damage}\n{error}") from None
            good = installed.last_healthy(layout, component.name)
            if good is None or good.digest == component.digest or one_way_step(good, component):
                raise
            activate(layout, good, Outcome())
            raise SlipwayError(f"{error}\nIts previous files were restored.") from None
        installed.mark_healthy(layout, component)
    return Outcome()


def stage(layout: Layout, component: Component, outcome: Outcome) -> None:
    """Makes these the files of its next start. All that can fail on a bad disk is done here, while it still runs."""
    installed.install(layout, component, outcome, False)
    systemd.enable([component.unit])
    systemd.reload()


def activate(layout: Layout, component: Component, outcome: Outcome) -> None:
    """Run the component from these files."""
    stage(layout, component, outcome)
    with guarded() as guard:
        guard.stop(component.unit)
        systemd.start([component.unit])


def await_health(component: Component, limit: float, steady: float = 0, earlier: Healthy | None = None) -> Healthy:
    """Wait until one process has been healthy for `steady` seconds. The time since an `earlier` wait counts."""
    healthy_since = {earlier.invocation: earlier.since} if earlier else {}
    seen = set(healthy_since)
    unit, next_look = systemd.Unit(), 0.0

    def problem() -> str:
        nonlocal unit, next_look
        # Ask systemd seldom: it costs several times as much CPU as a check, which slows the starting program.
        looked_lately = time.monotonic() < next_look and not healthy_since
        if looked_lately and (found := health_checks.problem(component.health, unit.pid)):
            return found if unit.active else "it is not running"
        unit, next_look = systemd.unit(component.unit), time.monotonic() + UNIT_LOOK_SECONDS
        seen.add(unit.invocation)
        found = health_checks.problem(component.health, unit.pid) if unit.active else "it is not running"
        if found:
            healthy_since.clear()
            if len(seen - {""}) > CRASHES and unit.restarts >= CRASHES:
                raise PermanentError(f"{component.unit} keeps exiting.")
            return found
        since = healthy_since.setdefault(unit.invocation, time.monotonic())
        return "" if time.monotonic() - since >= steady else f"it has not stayed up for {steady:g} s"

    try:
        wait_for(component.unit, problem, limit)
    except SlipwayError as error:
        raise SlipwayError(f"{error} The end of its log:\n{log_of(component, seen)}") from None
    return Healthy(unit.invocation, healthy_since[unit.invocation])


def log_of(component: Component, invocations: Iterable[str] = ()) -> str:
    if not (component.log and os.path.isfile(component.log)):
        return systemd.last_lines(component.unit, invocations)
    return systemd.telling_lines(_tail(component.log), 15)


def _whole_log(component: Component) -> str:
    """What it has written lately, with the stack traces that `log_of` leaves out."""
    if component.log and os.path.isfile(component.log):
        return _tail(component.log)
    return "\n".join(systemd.lines_since(component.unit, time.time() - LATELY))


def _tail(path: str) -> str:
    with open(path, "rb") as stream:
        stream.seek(max(0, os.path.getsize(path) - LOG_TAIL_BYTES))
        return stream.read().decode("utf-8", "replace")
