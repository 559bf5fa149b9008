"""Rebuilds what a host can by itself, and clears damaged files out of the way of the steps that write them."""

from __future__ import annotations

import os
from dataclasses import replace

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._components import installed
from .._components.health_checks import has_wal
from .._etcd import wal
from .._host import managed_files
from .._model.own_state import MendFiles, Remedy, declared, entry_for


def mend(spec: MendFiles, check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec.data_dir), Outcome()
    for damage in spec.damage:
        entry = entry_for(damage.path, declared(layout, spec.cni_bin))
        # A service, or another run, may have put it right since the survey.
        if entry and os.path.exists(damage.path) and (entry.is_whole is None or entry.is_whole(damage.path)):
            continue
        if damage.remedy is Remedy.REBUILD:
            outcome.change(f"rebuild {damage.path}")
            if not check_mode:
                _rebuild(layout, damage.path)
        elif os.path.lexists(damage.path):
            outcome.change(f"remove the damaged {damage.path}")
            if not check_mode:
                files.remove(damage.path)
    return outcome


def _rebuild(layout: Layout, path: str) -> None:
    if path == layout.bootstrapped:
        if not (os.path.exists(path) or has_wal(layout.wal)):
            raise SlipwayError("This server changed while the run was under way. Run again.")
        files.write(path, paths.BOOTSTRAPPED_TEXT)
    elif path == layout.member:
        # Without a log the server joins anew, and gets another ID.
        if identifier := wal.member(layout.wal):
            files.write_json(path, {"id": identifier})
        else:
            files.remove(path)
    elif path.startswith(f"{layout.components}/"):
        _keep_what_runs(layout, os.path.basename(os.path.dirname(path)))
    else:
        files.link(path, f"{paths.UNITS}/{os.path.basename(path)}")


def _keep_what_runs(layout: Layout, name: str) -> None:
    """The files on disk become those to go back to, if the component runs from them."""
    component, state = installed.manifest(layout, name), installed.states(layout, [name])[name]
    if component and state.active and state.running == state.disk:
        installed.mark_healthy(layout, replace(component, files=tuple(map(managed_files.on_disk, component.files))))
    else:
        files.remove(installed.good_file(layout, name))
