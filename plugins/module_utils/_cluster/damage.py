"""Finds which of a host's own files are missing or cut short. Changes nothing."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from dataclasses import replace

from .._base import files, paths, stamps, wholeness
from .._base.paths import RESTORE_UNDER_WAY, Layout
from .._components import installed
from .._etcd import wal
from .._model import key_state
from .._model.component import State
from .._model.host_steps import Provision
from .._model.key_steps import IssueCertificates
from .._model.own_state import SHARED, Damage, Remedy, declared, entry_for
from .._model.record import RestoreMarker
from .._model.survey import Survey
from . import etcd_files


def assessed(survey: Survey, layout: Layout) -> Survey:
    """The survey with its damage, and without what it read from damaged files."""
    survey = replace(survey, member_id=survey.member_id or wal.member(layout.wal))
    # The plan takes the marker as it will be once it is rebuilt, or the bootstrap would seem never to have ended.
    survey = replace(survey, bootstrapped=survey.bootstrapped or _had_marker(survey, layout))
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
    # Likewise, or the plan would take a component for one that may be replaced outside the rolling restart.
    components = {
        name: replace(state, last_healthy=state.disk)
        for name, state in survey.components.items()
        if installed.good_file(layout, name) in broken and state.active and state.running == state.disk
    }
    return replace(survey, components={**survey.components, **components})


def _find(survey: Survey, layout: Layout) -> list[Damage]:
    listed, found = declared(layout, survey.record.cni_bin), {}
    required = stamps.required(layout, Provision.stamp)
    stamped = [*required, *stamps.required(layout, IssueCertificates.stamp)]
    on_disk = [path for entry in listed if entry.is_whole and not entry.shared for path in glob.glob(entry.pattern)]
    for path in (*on_disk, *stamped, *_expected_on_node(survey, layout), *_expected_on_server(survey, layout)):
        entry = entry_for(path, listed)
        if entry and entry.remedy is not Remedy.REJOIN and path not in found:
            missing = not os.path.exists(path)
            if missing or (entry.is_whole and not entry.is_whole(path)):
                found[path] = Damage(path, missing, entry.remedy)
    if layout.bootstrap in found and not survey.bootstrapped:
        # Until the bootstrap has ended, nothing else says how it began.
        found[layout.bootstrap] = Damage(layout.bootstrap, False, Remedy.REFUSE)
    own = [found[path] for path in sorted(found)]
    return own + etcd_files.lost(layout) if _had_etcd_data(survey) else own


def _expected_on_node(survey: Survey, layout: Layout) -> Iterator[str]:
    """Only what the rest of the host proves to have been there. A run that was cut off has lost nothing."""
    yield layout.record
    yield from stamps.written(layout, Provision.stamp)
    joined = bool(survey.node_ca or survey.identity_expiry)
    for name, state in survey.components.items():
        yield installed.manifest_file(layout, name)
        component = installed.manifest(layout, name)
        if component is None:
            continue
        yield from (file.path for file in component.files)
        if joined and state.healthy and state.running == state.disk:
            yield installed.good_file(layout, name)
        # systemd goes on calling a unit enabled until it is reloaded.
        if state.enabled and not glob.glob(f"{paths.UNITS}/*.wants/{component.unit}"):
            target = "timers" if component.unit.endswith(".timer") else "multi-user"
            yield f"{paths.UNITS}/{target}.target.wants/{component.unit}"
    if _state(survey, "kubelet").last_healthy:
        yield from (layout.node_ca, layout.known_servers, paths.KUBELET_CLIENT)
    if os.path.islink(paths.KUBELET_SERVING) or glob.glob(paths.KUBELET_SERVING.replace("current", "2*")):
        yield paths.KUBELET_SERVING
    if _state(survey, "sync").healthy and _has_pod_network(layout):
        yield paths.CNI_CONFIG


def _has_pod_network(layout: Layout) -> bool:
    """With its settings lost, slipway-sync may have one. A restart of it harms nothing."""
    settings = layout.config("sync.json")
    return not wholeness.json_file(settings) or bool(files.read_whole_json(settings, {}).get("network"))


def _expected_on_server(survey: Survey, layout: Layout) -> Iterator[str]:
    if survey.bootstrapped or os.path.isdir(layout.keys) or _state(survey, "kube-apiserver").last_healthy:
        yield from map(layout.key, SHARED)
        yield from [layout.key_state] * (key_state.KEY in survey.record.cluster)
        rotated = survey.keys.rotation.files if survey.keys.rotation else ()
        yield from (layout.key(f"{side}-{name}") for side in ("old", "new") for name in rotated if name in SHARED)
    if survey.bootstrapped:
        yield layout.bootstrapped
        yield from stamps.written(layout, IssueCertificates.stamp)
    # A restore makes its first member without that file.
    if survey.bootstrapped and survey.member_id and "restored" not in (files.read_text(layout.bootstrapped) or ""):
        yield layout.member


def _had_marker(survey: Survey, layout: Layout) -> bool:
    """An API server starts only after the marker is written. A rejoin removes it again, with the bootstrap's record."""
    own = survey.record.access.peer_url
    votes = any(each.peer_url == own and not each.learner and survey.member_id == each.id for each in survey.members)
    initial = os.path.exists(layout.bootstrap)
    return bool(survey.wal and (votes or initial) and installed.last_healthy(layout, "kube-apiserver"))


def _had_etcd_data(survey: Survey) -> bool:
    access, etcd = survey.record.access, _state(survey, "etcd")
    return bool(access and not access.datastore and (survey.bootstrapped or (etcd.healthy and etcd.last_healthy)))


def _state(survey: Survey, name: str) -> State:
    return survey.components.get(name) or State()
