"""Comparing, starting and restarting components."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import systemd
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._components import converge, health_checks, installed
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import cluster_lock
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import Component, File, Need, State, compare
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import (
    RestartComponents,
    StartComponents,
)
from ansible_collections.slipway.k8s.plugins.module_utils._steps import rolling_restart
from unit.support.builders import running
from unit.support.machine import peer

NAMES = ("etcd", "kube-apiserver", "kube-scheduler", "kubelet")
SAMPLE = Component("etcd", "slipway-etcd.service", (File("/config", "a\ninitial: new\n", volatile="initial"),))


def components(machine, names=NAMES, **texts):
    return [machine.component(name, texts.get(name.removeprefix("kube-"), "first")) for name in names]


def starting(machine, names, *, wait=False, reload_later=False, **texts):
    return StartComponents(machine.layout.data, components(machine, names, **texts), 10, reload_later, wait)


def restarting(machine, names=NAMES, **texts):
    retired = sorted(set(NAMES) - set(names))
    return RestartComponents(machine.layout.data, components(machine, names, **texts), 10, retired, machine.access)


def run(machine, names=NAMES, **texts):
    machine.converge(components(machine, names, **texts))
    rolling_restart.restart(restarting(machine, names, **texts), False)


@pytest.fixture
def server(machine):
    for name in ("me", "s1", "s2"):
        machine.add_member(name)
    machine.converge(components(machine))
    machine.memory.calls.clear()
    return machine


@pytest.mark.parametrize(
    ("differences", "need"),
    [
        ({}, Need.NOTHING),
        ({"healthy": False}, Need.HEALTH_CHECK),
        ({"last_healthy": "older"}, Need.HEALTH_CHECK),
        ({"disk": "edited"}, Need.REPAIR),
        ({"modes": "opened"}, Need.REPAIR),
        ({"enabled": False}, Need.REPAIR),
        ({"active": False}, Need.START),
        ({"running": "older"}, Need.RESTART),
        ({"running": "older", "healthy": False, "disk": "edited"}, Need.RESTART),
        ({"running": "older", "last_healthy": ""}, Need.START),
    ],
)
def test_compare(differences, need):
    assert compare(SAMPLE, replace(running(SAMPLE), **differences)) is need


def test_compare_ignores_first_start_lines_and_never_starts_what_is_disabled():
    later = replace(SAMPLE, files=(replace(SAMPLE.files[0], content="a\ninitial: existing\n"),))
    assert compare(later, running(SAMPLE)) is Need.NOTHING
    disabled = replace(SAMPLE, disabled=True)
    assert (compare(disabled, State()), compare(disabled, running(disabled))) == (Need.REPAIR, Need.NOTHING)


def test_a_start_killed_at_any_write_converges(machine):
    wanted = components(machine, NAMES[2:])
    machine.assert_converges(lambda: machine.converge(wanted), machine.state)
    assert machine.memory.running == dict.fromkeys(NAMES[2:], "first")
    assert machine.converge(wanted) == []


def test_a_start_that_waits_too_sees_the_component_healthy_or_fails(machine):
    converge.start(starting(machine, ["kubelet"], wait=True), False)
    assert installed.last_healthy(machine.layout, "kubelet")
    with pytest.raises(SlipwayError, match=r"slipway-sync\.service"):
        converge.start(starting(machine, ["sync"], sync="bad", wait=True), False)
    assert installed.last_healthy(machine.layout, "sync") is None


@pytest.mark.parametrize(
    ("later", "found", "reloads"),
    [
        (True, {}, 0),
        (False, {}, 1),
        (True, {"outdated": True}, 1),
        (True, {"loaded": False}, 1),
        (True, {"enabled": False}, 1),
    ],
)
def test_a_reload_is_put_off_only_if_systemd_has_read_the_units(machine, monkeypatch, later, found, reloads):
    done = []
    monkeypatch.setattr(systemd, "reload", lambda: done.append("reload"))
    monkeypatch.setattr(systemd, "units", lambda names: {n: replace(machine.units([n])[n], **found) for n in names})
    converge.start(starting(machine, ["kubelet"], reload_later=later), False)
    assert (len(done), machine.memory.calls) == (reloads, ["start kubelet"])


def test_a_slow_start_is_noticed_at_the_next_check_and_systemd_is_asked_less_often(server, monkeypatch):
    began, looks, units = server.monotonic(), [], systemd.units
    monkeypatch.setattr(server, "sleep", lambda seconds: setattr(server, "now", server.now + seconds))
    monkeypatch.setattr(health_checks, "problem", lambda *_: "starting" if server.monotonic() < began + 6.1 else "")
    monkeypatch.setattr(systemd, "units", lambda names: looks.append(names) or units(names))
    converge.await_health(server.component("kubelet", "first"), 10)
    assert server.monotonic() - began == pytest.approx(6.3)
    assert len(looks) <= 6


def test_check_mode_reports_and_writes_nothing(server):
    before = server.state()
    assert "start slipway-sync.service" in converge.start(starting(server, ["sync"]), True).changes
    [diff] = rolling_restart.restart(restarting(server, NAMES[1:], kubelet="second"), True).diffs
    assert (diff["before"], diff["after"]) == ("first", "second")
    assert server.state() == before


def test_only_the_rolling_restart_restarts(server):
    before = server.state()
    (server.root / "data/config/kubelet").write_text("edited by hand")
    assert server.converge(components(server, etcd="second"))
    assert (server.state(), server.memory.calls) == (before, [])


def test_the_api_stops_before_etcd_and_the_controllers_follow_it(server):
    run(server, etcd="second")
    assert ", ".join(server.memory.calls) == (
        "stop kube-apiserver, stop etcd, start etcd, start kube-apiserver, stop kube-scheduler, start kube-scheduler"
    )
    assert not server.memory.locked
    assert rolling_restart.restart(restarting(server, etcd="second"), False).changes == []


def test_components_that_nothing_builds_on_are_watched_side_by_side(server):
    began = server.now
    rolling_restart.restart(restarting(server, scheduler="second", kubelet="second"), False)
    assert server.now - began == rolling_restart.STEADY


def test_one_that_fails_while_the_next_restarts_takes_both_back(server, monkeypatch):
    before, healthy = server.state(), health_checks.problem

    def problem(check, pid=None):
        late = server.memory.running.get("kubelet") == server.memory.running.get("kube-scheduler") == "second"
        return "it broke down" if late and check.file.endswith("kube-scheduler") else healthy(check, pid)

    monkeypatch.setattr(health_checks, "problem", problem)
    with pytest.raises(SlipwayError, match=r"(?s)kube-scheduler.*broke down.*restored and are running again"):
        run(server, scheduler="second", kubelet="second")
    assert server.state() == before


def test_a_rolling_restart_killed_at_any_write_converges(server):
    server.assert_converges(lambda: run(server, NAMES[:3], etcd="second", apiserver="second"), server.state)
    assert server.memory.running == {"etcd": "second", "kube-apiserver": "second", "kube-scheduler": "first"}
    assert installed.names(server.layout) == list(NAMES[:3])


@pytest.mark.parametrize("texts", [{"etcd": "bad"}, {"etcd": "second", "apiserver": "bad"}, {"kubelet": "bad"}])
def test_a_rolling_restart_that_fails_goes_back(server, texts):
    before = server.state()
    with pytest.raises(SlipwayError, match=r"(?s)unwell.*the last words.*restored and are running again"):
        run(server, **texts)
    assert server.state() == before


def test_a_failing_rolling_restart_killed_at_any_write_is_undone_when_the_option_is_set_back(server):
    before = server.state()

    def fail():
        with pytest.raises(SlipwayError):
            run(server, apiserver="bad")

    for _ in server.killed_at_each_write(fail):
        run(server)
        assert server.state() == before


def test_a_stopped_component_that_fails_with_new_files_gets_its_old_ones_back(server):
    before = server.state()
    server.stop("slipway-kubelet.service")
    with pytest.raises(SlipwayError, match="previous files were restored"):
        server.converge(components(server, kubelet="bad"))
    assert server.state() == before


@pytest.mark.parametrize("obstacle", ["etcd on s2", "the API server on s1", "another run"])
def test_nothing_stops_unless_it_is_this_servers_turn(server, monkeypatch, obstacle):
    if obstacle == "etcd on s2":
        server.memory.up.remove(peer("s2"))
    elif obstacle == "another run":
        server.memory.locked = True
    else:
        monkeypatch.setattr(cluster_lock, "probe", lambda url, ca_file: "refused")
    with pytest.raises(SlipwayError, match=obstacle):
        run(server, apiserver="second")
    assert server.memory.calls == []


def test_a_password_that_is_taken_out_is_not_shown_in_the_diff(machine):
    path = machine.layout.config("runtime.toml")

    def install(file):
        outcome = Outcome()
        installed.install(machine.layout, Component("runtime", "slipway-runtime.service", (file,)), outcome, False)
        return str(outcome.diffs)

    assert "canary" not in install(File(path, "password = canary\n", secret=True))
    assert "canary" not in install(File(path, "open\n"))
    assert "open" in install(File(path, "changed\n"))
