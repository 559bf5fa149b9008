"""An OSError at each write and each command of a rolling restart, an upgrade and a restore."""

import os
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths
from ansible_collections.slipway.k8s.plugins.module_utils._components import etcd_version, guard, installed
from ansible_collections.slipway.k8s.plugins.module_utils._model.backup_steps import (
    ArchiveAccess,
    BeginRestore,
    InstallSnapshot,
    ResumeAfterFailure,
    SetDataAside,
    StopForRestore,
    UnpackSnapshot,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import RestartComponents
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import NodeRecord
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import SnapshotSource
from ansible_collections.slipway.k8s.plugins.module_utils._steps import restore, rolling_restart
from unit.support.archives import members, tar
from unit.support.faults import Faults

CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-scheduler")
NODE = ("containerd", "kubelet")
OLD = {
    "etcd": "3.5.26",
    "containerd": "1.7.28",
    **dict.fromkeys(("kube-apiserver", "kube-scheduler", "kubelet"), "1.33.4"),
}
NEW = {
    "etcd": "3.6.5",
    "containerd": "2.1.9",
    **dict.fromkeys(("kube-apiserver", "kube-scheduler", "kubelet"), "1.34.3"),
}


def components(machine, names, versions, **options):
    def one(name):
        program = paths.program(name if name in ("etcd", "containerd") else "kubernetes", versions[name], name)
        files.write(program, "a program")
        return machine.component(name, f"{program} {options.get(name.removeprefix('kube-'), '')}")

    return list(map(one, names))


def stopped(machine, names):
    units = machine.units([f"slipway-{name}.service" for name in names])
    return [name for name, unit in units.items() if not (unit.active and unit.enabled)]


@pytest.fixture
def faults(machine, monkeypatch):
    for name in ("me", "s1", "s2"):
        machine.add_member(name)
    machine.converge(components(machine, OLD, OLD))
    monkeypatch.setattr(etcd_version.Api, "text", lambda api, path: '{"etcdcluster": "3.5.0"}')
    monkeypatch.setattr(restore, "_listens", lambda address, port: False)
    return Faults(machine, monkeypatch)


def restarts(faults, names, versions, **options):
    """Yields each point at which the fault leaves something stopped, or unable to work."""
    machine = faults.machine
    wanted = components(machine, names, versions, **options)
    spec = RestartComponents(machine.layout.data, wanted, 10, server=machine.access, members=["https://s1:2379"])
    kinds = set()
    for point, error in faults.sweep(lambda: rolling_restart.restart(spec, False)):
        kinds.add(point.what)
        # A disk that takes no more writes does not take the previous files either.
        if stopped(machine, OLD) or (not point.lasting and "bad" in "".join(machine.memory.running.values())):
            yield point, error
        elif "bad" not in options.values():
            # The lock has expired by then.
            machine.memory.locked = False
            rolling_restart.restart(spec, False)
            assert [machine.memory.running[each.name] for each in wanted] == [each.files[0].content for each in wanted]
    assert kinds >= {"os.replace", "os.fsync", "systemctl stop", "systemctl restart", "etcdctl lease"}


def rolling_restart_of_a_server(faults):
    return restarts(faults, CONTROL_PLANE, OLD, etcd="changed", apiserver="changed")


def rolling_restart_that_goes_back(faults):
    return restarts(faults, CONTROL_PLANE, OLD, etcd="changed", apiserver="bad")


def upgrade_of_the_control_plane(faults):
    return restarts(faults, CONTROL_PLANE, NEW)


def upgrade_of_etcd_that_goes_back(faults):
    return restarts(faults, CONTROL_PLANE, NEW, etcd="bad")


def upgrade_of_a_node(faults):
    return restarts(faults, NODE, NEW)


class Restore:
    """One server's steps, in the order of the role."""

    def __init__(self, machine):
        layout = self.layout = machine.layout
        for path in (f"{layout.wal}/0.wal", layout.key("ca.key"), layout.bootstrapped):
            files.write(path, files.read_text(path) or "old")
        files.write(f"{machine.root}/archive", tar(members()))
        # From here on the machine's etcd does not look at its log, which the restore replaces.
        machine.memory.members.clear()
        source = SnapshotSource("server", f"{machine.root}/archive", "nightly")
        self.unpack = UnpackSnapshot(source, ArchiveAccess("", {}, {}, []), machine.access, checksum="", token="t")
        self.stop = StopForRestore(layout.data, 10, "192.0.2.11", [2380])
        self.begin = BeginRestore(layout.data, "nightly", source)
        self.resume = ResumeAfterFailure(layout.data, list(OLD), None, servers=["me", "s1"], failed=["a1"])
        self.set_aside = SetDataAside(layout.data, "me", True, False, NodeRecord(), [])

    def until_data_moves(self):
        restore.prepare(self.unpack, False)
        failed = ["me"]
        try:
            restore.fence(self.stop, False)
            restore.begin(self.begin, False)
            failed = []
        finally:
            restore.resume(replace(self.resume, failed=[*self.resume.failed, *failed]), False)

    def move_data(self):
        restore.clear(self.set_aside, False)
        restore.install(InstallSnapshot(self.layout.data), False)


def restore_before_data_moves(faults):
    machine, steps = faults.machine, Restore(faults.machine)
    for point, error in faults.sweep(steps.until_data_moves):
        if error and stopped(machine, OLD):
            yield point, error
        elif error and not point.lasting:
            assert not os.path.exists(machine.layout.restore), point


def restore_after_another_server_has_failed(faults):
    machine, steps = faults.machine, Restore(faults.machine)
    steps.until_data_moves()
    assert len(stopped(machine, OLD)) == len(OLD) - 1
    for point, error in faults.sweep(lambda: restore.resume(replace(steps.resume, failed=["s1"]), False)):
        if stopped(machine, OLD):
            yield point, error


def restore_on_an_agent(faults):
    machine, steps = faults.machine, Restore(faults.machine)
    before = {name: installed.manifest(machine.layout, name) for name in OLD}

    def act():
        restore.fence(replace(steps.stop, ports=[]), False)
        restore.clear(replace(steps.set_aside, first=False, server=False), False)

    for point, error in faults.sweep(act):
        whole = [name for name in OLD if all(os.path.exists(file.path) for file in before[name].files)]
        if error and stopped(machine, whole):
            yield point, error


SWEEPS = [
    rolling_restart_of_a_server,
    rolling_restart_that_goes_back,
    upgrade_of_the_control_plane,
    upgrade_of_etcd_that_goes_back,
    upgrade_of_a_node,
    restore_before_data_moves,
    restore_after_another_server_has_failed,
    restore_on_an_agent,
]


@pytest.mark.parametrize("sweep", SWEEPS)
def test_nothing_is_left_stopped_that_could_run(faults, sweep):
    assert list(sweep(faults)) == []


@pytest.mark.parametrize(
    "sweep", [rolling_restart_of_a_server, upgrade_of_the_control_plane, restore_before_data_moves, restore_on_an_agent]
)
def test_the_sweep_fails_without_the_guard(faults, monkeypatch, sweep):
    for module in (guard, restore):
        monkeypatch.setattr(module, "start_again", lambda before: [])
    assert next(sweep(faults), None)


def test_once_data_moves_the_old_member_stays_stopped_and_the_next_restore_finishes(faults):
    """Beside the restored cluster, old members could form a second one."""
    machine, steps = faults.machine, Restore(faults.machine)
    steps.until_data_moves()
    for point, error in faults.sweep(steps.move_data):
        assert set(machine.memory.running) == {"containerd"}, point
        if error:
            assert "run the playbook restore again" in error, point
            steps.until_data_moves()
            steps.move_data()
        assert files.read_text(f"{machine.layout.wal}/0.wal") == "new"
        assert [name for name, (_, content) in machine.files().items() if content == b"old"], point
