"""The components on this host: their files, their state, and the last generation that was healthy."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from .._base import files, paths, systemd, wholeness
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.stamps import digest
from .._host import managed_files
from .._model import stored
from .._model.component import Component, State, digest_of, modes_of
from . import health_checks
from .rollback import versions_of


def running_file(name: str) -> str:
    return f"{paths.RUNNING}/{name}"


def names(layout: Layout) -> list[str]:
    entries = os.listdir(layout.components) if os.path.isdir(layout.components) else []
    return sorted(
        name for name in entries if any(map(os.path.exists, (manifest_file(layout, name), good_file(layout, name))))
    )


def started() -> list[str]:
    """The components that have been started since the boot."""
    entries = os.listdir(paths.RUNNING) if os.path.isdir(paths.RUNNING) else []
    return [name for name in entries if not name.startswith(".")]


def manifest_file(layout: Layout, name: str) -> str:
    return f"{layout.components}/{name}/manifest.json"


def good_file(layout: Layout, name: str) -> str:
    return f"{layout.components}/{name}/good.json"


def manifest(layout: Layout, name: str) -> Component | None:
    """If it is lost, the last healthy generation stands in. Taken for a new one, the component would be restarted."""
    return stored.read_whole(Component, manifest_file(layout, name)) or last_healthy(layout, name)


def last_healthy(layout: Layout, name: str) -> Component | None:
    return stored.read_whole(Component, good_file(layout, name))


def mark_healthy(layout: Layout, component: Component) -> bool:
    return stored.write(good_file(layout, component.name), component)


def states(layout: Layout, wanted: Sequence[str], *, probe: bool = False) -> dict[str, State]:
    manifests = {name: found for name in wanted if (found := manifest(layout, name))}
    units = systemd.units([found.unit for found in manifests.values()])
    result = {name: State() if name in manifests else _unrecorded(name) for name in wanted}
    for name, found in manifests.items():
        unit, good = units[found.unit], last_healthy(layout, name)
        on_disk = [managed_files.on_disk(file) for file in found.files]
        started = files.read_whole_json(running_file(name), {})
        running = started.get("digest", "") if started.get("invocation") == unit.invocation else ""
        if found.unit.endswith(".timer"):
            # A timer has no process and no start condition. It runs whatever systemd last loaded.
            running = "" if unit.outdated else digest_of(on_disk)
        healthy = probe and unit.active and not health_checks.problem(found.health, unit.pid)
        # A run can die between a restart and its health check. By then etcd may have changed its data, healthy or not.
        taken_up = name == "etcd" or (healthy and running == digest_of(on_disk))
        result[name] = State(
            manifest=digest(found.manifest()) if wholeness.json_file(manifest_file(layout, name)) else "",
            disk=digest_of(on_disk),
            modes=modes_of(on_disk),
            running=running if unit.active else "",
            last_healthy=good.digest if good else "",
            active=unit.active,
            enabled=unit.enabled and not unit.outdated,
            healthy=healthy,
            versions=versions_of(replace(found, files=tuple(on_disk)) if taken_up else good) or versions_of(good),
        )
    return result


def _unrecorded(name: str) -> State:
    """A component that runs is serving, even if all record of it is lost. Only the rolling restart may restart it."""
    start = files.read_whole_json(running_file(name), {})
    unit = systemd.unit(f"slipway-{name}.service") if start else systemd.Unit()
    if not (unit.active and start.get("invocation") == unit.invocation):
        return State()
    return State(running=start["digest"], last_healthy=start["digest"], active=True)


def install(layout: Layout, component: Component, outcome: Outcome, check_mode: bool) -> None:
    """Write the files. The manifest goes last, so that until then it still lists what is to be removed."""
    before = manifest(layout, component.name)
    # A diff also shows what goes, such as a password that has been taken out.
    held_secrets = {file.path for file in before.files if file.secret} if before else set()
    for file in component.files:
        managed_files.put(replace(file, secret=file.secret or file.path in held_secrets), outcome, check_mode)
    kept = {file.path for file in component.files}
    for path in [file.path for file in before.files if file.path not in kept] if before else ():
        outcome.change(f"remove {path}")
        if not check_mode:
            files.remove(path)
    if not check_mode:
        files.make_directory(layout.components, 0o700)
        files.write_json(manifest_file(layout, component.name), component.manifest())


def uninstall(layout: Layout, name: str) -> None:
    found = manifest(layout, name)
    if found is None:
        return
    systemd.stop(found.unit)
    systemd.disable(found.unit)
    for file in found.files:
        files.remove(file.path)
    systemd.reload()
    files.remove(good_file(layout, name))
    files.remove(manifest_file(layout, name))
