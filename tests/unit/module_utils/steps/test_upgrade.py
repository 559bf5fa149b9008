"""What a host knows of its versions, what goes back and what stays, and which programs are cleared."""

import os

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._components import converge, etcd_version, installed
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import (
    RestartComponents,
    WaitForComponents,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import TidyPrograms, TryPrograms
from ansible_collections.slipway.k8s.plugins.module_utils._steps import programs, rolling_restart

OLD = {"etcd": "3.5.26", "kube-apiserver": "1.33.4", "kube-scheduler": "1.33.4"}
NEW = {"etcd": "3.6.5", "kube-apiserver": "1.34.3", "kube-scheduler": "1.34.3"}


def component(machine, name, version, bad=False):
    path = paths.program("etcd" if name == "etcd" else "kubernetes", version, name)
    files.write(path, "a program")
    return machine.component(name, path + " bad" * bad)


def spec(machine, versions, bad=""):
    return RestartComponents(
        machine.layout.data,
        [component(machine, name, version, name == bad) for name, version in versions.items()],
        timeout=10,
        server=machine.access,
        members=["https://s1.example:2379"],
        snapshot="/snapshots/before",
        snapshot_host="s1",
    )


def surveyed(machine):
    states = installed.states(machine.layout, list(OLD), probe=True)
    return {name: "".join(state.versions.values()) for name, state in states.items()}


@pytest.fixture
def server(machine):
    for name in ("me", "s1", "s2"):
        machine.add_member(name)
    machine.converge(spec(machine, OLD).components)
    return machine


@pytest.mark.parametrize(
    ("versions", "bad", "cluster_version", "moved", "words"),
    [
        (NEW, "etcd", "3.5.0", [], "restored and are running again"),
        (NEW, "etcd", "3.6.0", ["etcd"], "cannot go back"),
        (NEW, "kube-apiserver", "", ["etcd"], "etcd.service stays at 3.6.5"),
        (NEW, "kube-scheduler", "", ["etcd", "kube-apiserver"], "apiserver.service stays at 1.34.3"),
        ({**OLD, "etcd": "3.5.27", "kube-apiserver": "1.33.5"}, "kube-apiserver", "", [], "running again"),
    ],
)
def test_what_goes_back_and_what_stays(server, monkeypatch, versions, bad, cluster_version, moved, words):
    monkeypatch.setattr(etcd_version.Api, "text", lambda api, path: f'{{"etcdcluster": "{cluster_version}"}}')
    with pytest.raises(SlipwayError, match=f"(?s){words}.*/snapshots/before on s1"):
        rolling_restart.restart(spec(server, versions, bad), False)
    assert surveyed(server) == {**OLD, **{name: versions[name] for name in moved}}
    assert set(server.memory.running) == set(OLD)


@pytest.mark.parametrize(("bad", "known"), [(False, "1.34.3"), (True, "1.33.4")])
def test_a_version_that_was_started_and_not_seen_healthy_counts_if_it_is_healthy(server, bad, known):
    converge.activate(server.layout, component(server, "kube-apiserver", "1.34.3", bad), Outcome())
    assert surveyed(server)["kube-apiserver"] == known


def test_the_rolling_restart_does_not_pass_over_what_a_killed_run_left_unwell(server):
    converge.activate(server.layout, component(server, "kube-apiserver", "1.34.3", bad=True), Outcome())
    with pytest.raises(SlipwayError, match="running again"):
        rolling_restart.restart(spec(server, {**OLD, "kube-apiserver": "1.34.3"}, "kube-apiserver"), False)


def test_a_wait_never_takes_etcd_back_a_minor_version(server):
    converge.activate(server.layout, component(server, "etcd", "3.6.5", bad=True), Outcome())
    with pytest.raises(SlipwayError, match="unwell"):
        converge.wait(WaitForComponents(server.layout.data, [component(server, "etcd", "3.6.5", bad=True)], 10), False)
    assert surveyed(server)["etcd"] == "3.6.5"


def tidy(machine, present, before, version, check_mode=False, copies=None):
    for each in present:
        files.write(paths.program("runc", each, "runc"), each)
    wanted = TidyPrograms(machine.layout.data, copies or {}, versions={"runc": version}, before={"runc": before})
    outcome = programs.tidy(wanted, check_mode)
    return sorted(os.listdir(f"{paths.PROGRAMS}/runc")), outcome.changes


@pytest.mark.parametrize(
    ("before", "version", "kept"),
    [("1.2.0", "1.4.0", ["1.2.0", "1.4.0"]), ("1.2.0", "1.2.0", ["1.1.0", "1.2.0"])],
)
def test_one_generation_is_kept_and_none_that_was_given_up(machine, before, version, kept):
    present = ["1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0"]
    left, foretold = tidy(machine, present, before, version, check_mode=True)
    assert left == present
    assert tidy(machine, [], before, version) == (kept, foretold)


def test_the_runc_of_a_running_container_is_kept(machine):
    task = f"{os.path.dirname(paths.CONTAINERD_SOCKET)}/io.containerd.runtime.v2.task/k8s.io/abc"
    files.write_json(f"{task}/options.json", {"binary_name": paths.program("runc", "1.0.0", "runc")})
    assert tidy(machine, ["1.0.0", "1.1.0", "1.2.0", "1.3.0"], "1.2.0", "1.3.0")[0] == ["1.0.0", "1.2.0", "1.3.0"]


def test_a_staged_plugin_replaces_the_one_in_use(machine):
    source, target = paths.program("cni", "1.3.0", "bridge"), f"{paths.CNI_BIN}/bridge"
    files.write(source, "new")
    files.write(target, "old")
    tidy(machine, ["1.0.0"], "1.0.0", "1.0.0", copies={source: target})
    assert (files.read_text(target), files.mode_of(target)) == ("new", 0o755)


def test_a_staged_program_that_does_not_run_is_named(tmp_path):
    files.write(f"{tmp_path}/runc", "#!/bin/sh\necho no such library >&2\nexit 127\n", 0o755)
    with pytest.raises(SlipwayError, match=r"runc does not run on this host.*no such library"):
        programs.try_out(TryPrograms([f"{tmp_path}/runc"]), False)
