"""Finds which of a host's own files are missing or cut short. Changes nothing."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from dataclasses import replace

from .._base import files, paths, stamps
from .._base.paths import RESTORE_UNDER_WAY, Layout
from .._components import installed
from .._components.health_checks import has_wal
from .._model.host_steps import Provision
from .._model.key_steps import IssueCertificates
from .._model.own_state import SHARED, Damage, Remedy, declared, entry_for
from .._model.record import RestoreMarker
from .._model.survey import Survey
from .._base import wholeness


def assessed(survey: Survey, layout: Layout) -> Survey:
    """The survey with its damage, and without what it read from damaged files."""
    found = _find(survey, layout)
    survey, broken = replace(survey, damage=found), {each.path for each in found}
    if survey.damaged(Remedy.REWRITE):
        again = (Provision.stamp, IssueCertificates.stamp)
        survey = replace(survey, stamps={name: value for name, value in survey.stamps.items() if name not in again})
    if survey.damaged(Remedy.REJOIN):
        survey = replace(survey, wal=False)
    if layout.node_ca in broken:
        survey = replace(survey, node_ca="")
    if paths.KUBELET_CLIENT in broken:
        survey = replace(survey, identity_expiry=0)
    if layout.key("ca.crt") in broken:
        # The kubelet's copy has the same bytes.
        survey = replace(survey, ca=survey.node_ca if os.path.isdir(layout.keys) else "")
    if layout.restore in broken:
        survey = replace(survey, restore=RestoreMarker(RESTORE_UNDER_WAY, "a snapshot", ""))
    # The rest of the plan takes these as they will be once they are rebuilt. Otherwise it would take the server for
    # one whose bootstrap never ended, and a component for one that may be replaced outside the rolling restart.
    components = {
        name: replace(state, last_healthy=state.disk)
        for name, state in survey.components.items()
        if installed.good_file(layout, name) in broken and state.active and state.running == state.disk
    }
    bootstrapped = survey.bootstrapped or layout.bootstrapped in broken
    return replace(survey, bootstrapped=bootstrapped, components={**survey.components, **components})


def etcd_data_is_whole(layout: Layout) -> bool:
    logs = glob.glob(f"{glob.escape(layout.wal)}/*.wal")
    return bool(logs) and all(map(wholeness.etcd_log, logs)) and wholeness.etcd_database(layout.database)


def _find(survey: Survey, layout: Layout) -> list[Damage]:
    listed = declared(layout, survey.record.cni_bin)
    # Others put programs beside ours, and earlier versions stay there.
    programs = stamps.required(layout, Provision.stamp)
    found = {}
    for entry in listed:
        if entry.is_whole is None or (entry.remedy is Remedy.REJOIN and not survey.bootstrapped):
            continue
        for path in sorted(glob.glob(entry.pattern)):
            ours = entry.is_whole is not wholeness.program or path in programs
            if ours and os.path.exists(path) and not entry.is_whole(path):
                found[path] = Damage(path, False, entry.remedy)
    for path in (*programs, *_expected_on_node(survey, layout), *_expected_on_server(survey, layout)):
        if not os.path.exists(path) and (known := entry_for(path, listed)):
            found[path] = Damage(path, True, known.remedy)
    if layout.bootstrap in found and not (survey.bootstrapped or layout.bootstrapped in found):
        # Until the bootstrap has ended, nothing else says how it began.
        found[layout.bootstrap] = Damage(layout.bootstrap, False, Remedy.REFUSE)
    return list(found.values())


def _expected_on_node(survey: Survey, layout: Layout) -> Iterator[str]:
    """Only what the rest of the host proves to have been there. A run that was cut off has lost nothing."""
    yield layout.record
    joined = bool(survey.node_ca and survey.identity_expiry)
    for name, state in survey.components.items():
        component = installed.manifest(layout, name)
        if component is None:
            continue
        yield installed.manifest_file(layout, name)
        yield from (file.path for file in component.files)
        if joined and state.healthy and state.running == state.disk:
            yield installed.good_file(layout, name)
        # systemd goes on calling a unit enabled until it is reloaded.
        if state.enabled and not glob.glob(f"{paths.UNITS}/*.wants/{component.unit}"):
            target = "timers" if component.unit.endswith(".timer") else "multi-user"
            yield f"{paths.UNITS}/{target}.target.wants/{component.unit}"
    if installed.last_healthy(layout, "kubelet"):
        yield from (layout.node_ca, layout.known_servers, paths.KUBELET_CLIENT)
    if os.path.islink(paths.KUBELET_SERVING) or glob.glob(paths.KUBELET_SERVING.replace("current", "2*")):
        yield paths.KUBELET_SERVING
    sync = survey.components.get("sync")
    if sync and sync.healthy and files.read_whole_json(layout.config("sync.json"), {}).get("network"):
        yield paths.CNI_CONFIG


def _expected_on_server(survey: Survey, layout: Layout) -> Iterator[str]:
    if survey.bootstrapped or os.path.isdir(layout.keys):
        yield from map(layout.key, SHARED)
    yield from (path for path in stamps.recorded(layout, IssueCertificates.stamp) if survey.bootstrapped)
    if survey.bootstrapped and survey.record.access and not survey.record.access.datastore:
        yield layout.database
        if not has_wal(layout.wal):
            yield f"{layout.wal}/*.wal"
    # An API server starts only after the marker is written. A rejoin removes it again, with the bootstrap's record.
    votes = any(
        member.peer_url == survey.record.access.peer_url and not member.learner and survey.member_id in ("", member.id)
        for member in survey.members
    )
    initial = os.path.exists(layout.bootstrap)
    if survey.wal and (votes or initial) and installed.last_healthy(layout, "kube-apiserver"):
        yield layout.bootstrapped
