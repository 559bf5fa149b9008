"""What is checked before a stop, what happens when the lock is lost, and how a restart is judged."""

import os
import random
from datetime import datetime, timezone
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths, systemd
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._components import (
    converge,
    etcd_damage,
    installed,
    work_checks,
)
from ansible_collections.slipway.k8s.plugins.module_utils._components.guard import MIB, guarded
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import space
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import (
    RestartComponents,
    StartComponents,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import RenewKubeletCertificates
from ansible_collections.slipway.k8s.plugins.module_utils._model.reboot_steps import CheckBeforeReboot, Reboot
from ansible_collections.slipway.k8s.plugins.module_utils._steps import reboot, rolling_restart, rotate_certs

NAMES = ("etcd", "kube-apiserver", "kube-scheduler", "kubelet")
EXPIRED, NO_ANSWER = "etcdserver: requested lease not found", "context deadline exceeded"


class NodesApi:
    """The API as the machine's kubelet sees it. Words in the running components' settings break it."""

    def __init__(self, machine):
        self.machine, self.annotations, self.renewed = machine, {}, 0

    def close(self):
        pass

    def _running(self, name):
        return self.machine.memory.running.get(name, "")

    def patch(self, path, body):
        if "forbids" in self._running("kube-apiserver"):
            raise ApiError("HTTP 403", 403)
        if "dryRun" not in path:
            if self.machine.memory.alarms or "read-only" in self._running("kube-apiserver"):
                raise ApiError("HTTP 500", 500)
            self.annotations.update(body["metadata"]["annotations"])

    def get(self, path):
        if path.startswith(work_checks.LEASES):
            if not (self.machine.memory.alarms or "silent" in self._running("kubelet")):
                self.renewed = self.machine.now
            moment = datetime.fromtimestamp(self.renewed, timezone.utc)
            return {"spec": {"renewTime": moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")}}
        ready = {"type": "Ready", "status": str("unready" not in self._running("kubelet")), "message": "no runtime"}
        return {"metadata": {"name": "me"}, "status": {"conditions": [ready]}}


def components(machine, **texts):
    return [machine.component(name, texts.get(name.removeprefix("kube-"), "first")) for name in NAMES]


def restart(machine, check_mode=False, **texts):
    spec = RestartComponents(
        machine.layout.data, components(machine, **texts), 10, (), machine.access, "me", "https://me"
    )
    return rolling_restart.restart(spec, check_mode)


@pytest.fixture
def server(machine, monkeypatch):
    for name in ("me", "s1", "s2"):
        machine.add_member(name)
    machine.converge(components(machine))
    machine.memory.calls.clear()
    machine.api = NodesApi(machine)
    monkeypatch.setattr(work_checks, "Api", lambda *_, **__: machine.api)
    monkeypatch.setattr(work_checks, "time", machine)
    monkeypatch.setattr(systemd, "reboot_soon", lambda: machine.memory.calls.append("reboot"))
    monkeypatch.setattr(reboot, "admin_api", lambda access: None)
    monkeypatch.setattr(reboot.draining, "give_back", lambda *_: machine.memory.calls.append("uncordon"))
    machine.now = 1000.0
    return machine


def after(machine, monkeypatch, call, act):
    """Calls `act` once systemd has done `call`, such as `stop etcd`."""
    verb = call.split()[0]
    real = getattr(machine, verb)

    def watched(units):
        real(units)
        if machine.memory.calls[-1:] == [call]:
            act()

    monkeypatch.setattr(systemd, verb, watched)


def disk(monkeypatch, directory, **changes):
    sound = {"f_flag": 0, "f_blocks": 1 << 20, "f_bfree": 1 << 19, "f_frsize": 4096, "f_files": 100, "f_ffree": 50}
    monkeypatch.setattr(
        os, "statvfs", lambda path: SimpleNamespace(**{**sound, **(changes if path == directory else {})})
    )


@pytest.mark.parametrize("check_mode", [False, True])
@pytest.mark.parametrize(
    ("found", "said"),
    [
        ({"f_bfree": 256}, "has 1 MiB free, and 64 are needed"),
        ({"f_ffree": 0}, "has no free inodes"),
        ({"f_flag": os.ST_RDONLY}, "is read-only"),
    ],
)
def test_a_bad_disk_is_refused_before_anything_stops(server, monkeypatch, found, said, check_mode):
    before = server.state()
    disk(monkeypatch, server.layout.etcd, **found)
    with pytest.raises(SlipwayError, match=f"{server.layout.etcd} {said}. Nothing was stopped"):
        restart(server, check_mode, etcd="second")
    with pytest.raises(SlipwayError, match=said):
        reboot.check(CheckBeforeReboot(server.layout.data), check_mode)
    assert (server.state(), server.memory.calls) == (before, [])


def test_a_file_system_that_reports_no_sizes_is_not_called_full(server, monkeypatch):
    disk(monkeypatch, server.layout.etcd, f_blocks=0, f_bfree=0, f_files=0, f_ffree=0)
    restart(server, etcd="second")
    assert server.memory.running["etcd"] == "second"


@pytest.mark.parametrize("emptied", [False, True])
@pytest.mark.parametrize("kind", ["key", "certificate", "program", "ca", "tool"])
def test_a_lost_file_is_named_before_anything_stops(server, kind, emptied):
    layout = server.layout
    path = {
        "key": layout.key("encryption.json"),
        "certificate": layout.leaf("kube-apiserver.crt"),
        "program": paths.program("kubernetes", "1.34.3", "kubelet"),
        "ca": layout.node_ca,
        "tool": paths.NODE_TOOL,
    }[kind]
    files.write(path, "whole")
    restart(server, kubelet=f"--file={path} --more")
    server.memory.calls.clear()
    files.write(path, "") if emptied else files.remove(path)
    for act in (
        lambda: restart(server, kubelet=f'"{path}"'),
        lambda: reboot.check(CheckBeforeReboot(layout.data), False),
        lambda: rotate_certs.renew_kubelet(RenewKubeletCertificates(layout.data, 10, "token"), False),
    ):
        with pytest.raises(SlipwayError, match=f"{path} is missing or empty"):
            act()
    assert server.memory.calls == []


def test_a_quota_is_lowered_only_if_the_database_fits(server, monkeypatch):
    monkeypatch.setattr(space, "size", lambda etcd: 100 * MIB)
    with pytest.raises(SlipwayError, match="has 100 MiB, so a quota of 8192 bytes"):
        restart(server, etcd="quota-backend-bytes: 8192")
    assert server.memory.calls == []
    assert restart(server, etcd=f"quota-backend-bytes: {200 * MIB}").changes


def test_a_stopped_member_starts_with_its_old_quota_if_the_new_one_is_too_low(server):
    files.write(server.layout.database, bytes(20_000))
    server.stop("slipway-etcd.service")
    with pytest.raises(SlipwayError, match=r"(?s)a quota of 8192 bytes.*Started again: slipway-etcd"):
        server.converge(components(server, etcd="quota-backend-bytes: 8192"))
    assert server.memory.running["etcd"] == "first"


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ({"apiserver": "forbids"}, "kube-apiserver to serve the node me: HTTP 403"),
        ({"apiserver": "read-only"}, "kube-apiserver to take a write: HTTP 500"),
        ({"kubelet": "unready"}, "Node me to be Ready"),
        ({"kubelet": "silent"}, "has not reported since it started"),
    ],
)
def test_a_healthy_component_that_does_no_work_goes_back(server, texts, said):
    before = server.state()
    with pytest.raises(SlipwayError, match=f"(?s){said}.*restored and are running again"):
        restart(server, **texts)
    assert server.state() == before
    assert not any(server.api.annotations.values())


@pytest.mark.parametrize(("raised", "left"), [(["NOSPACE"], []), (["CORRUPT", "NOSPACE"], ["CORRUPT", "NOSPACE"])])
def test_going_back_lifts_the_alarm_for_space_that_the_change_has_raised(server, monkeypatch, raised, left):
    def fill():
        if server.memory.running["etcd"] == "second":
            server.memory.alarms = raised

    after(server, monkeypatch, "start etcd", fill)
    with pytest.raises(SlipwayError, match=r"(?s)etcd to take a write.*restored"):
        restart(server, etcd="second")
    assert (server.memory.running["etcd"], server.memory.alarms) == ("first", left)


def test_under_an_alarm_from_before_no_write_is_demanded(server):
    server.memory.alarms = ["NOSPACE"]
    restart(server, etcd="second", apiserver="second", kubelet="second")
    assert installed.last_healthy(server.layout, "kubelet").files[0].content == "second"
    with pytest.raises(SlipwayError, match="running again"):
        restart(server, etcd="bad", apiserver="second", kubelet="second")
    assert server.memory.alarms == ["NOSPACE"]


def test_a_node_that_was_not_ready_holds_up_no_change(server):
    server.memory.running["kubelet"] = "unready"
    restart(server, apiserver="second")
    assert server.memory.running["kube-apiserver"] == "second"


@pytest.mark.parametrize("answer", [EXPIRED, NO_ANSWER])
@pytest.mark.parametrize(
    ("lost_after", "then"),
    [
        ("stop kube-apiserver", ["start kube-apiserver"]),
        ("start etcd", ["start kube-apiserver"]),
        ("start kube-apiserver", []),
        ("start kube-scheduler", []),
    ],
)
def test_once_the_lock_is_lost_nothing_more_is_stopped(server, monkeypatch, lost_after, then, answer):
    wanted, calls = {"etcd": "second", "apiserver": "second", "kubelet": "second"}, server.memory.calls
    with monkeypatch.context() as patches:
        after(server, patches, lost_after, lambda: setattr(server.memory, "renewal_error", answer))
        with pytest.raises(SlipwayError, match="has lost the cluster's lock"):
            restart(server, **wanted)
    assert calls[calls.index(lost_after) + 1 :] == then
    # What the run did not restart would come up at a boot as it runs now.
    assert {name: files.read_text(server.layout.config(name)) for name in NAMES} == server.memory.running

    server.memory.renewal_error = ""
    restart(server, **wanted)
    assert server.memory.running == {**dict.fromkeys(NAMES, "second"), "kube-scheduler": "first"}


def test_a_renewal_that_fails_for_a_moment_does_not_lose_the_lock(server, monkeypatch):
    sleep = server.sleep
    after(server, monkeypatch, "stop kube-apiserver", lambda: setattr(server.memory, "renewal_error", NO_ANSWER))
    monkeypatch.setattr(server, "sleep", lambda seconds: (sleep(seconds), setattr(server.memory, "renewal_error", "")))
    restart(server, etcd="second")
    assert server.memory.running["etcd"] == "second"


def test_going_back_needs_no_lock(server, monkeypatch):
    before = server.state()
    after(server, monkeypatch, "start etcd", lambda: setattr(server.memory, "renewal_error", NO_ANSWER))
    with pytest.raises(SlipwayError, match="restored and are running again"):
        restart(server, etcd="bad")
    assert server.state() == before


def test_a_server_that_has_lost_the_lock_does_not_reboot(server, monkeypatch):
    after(server, monkeypatch, "stop kube-apiserver", lambda: setattr(server.memory, "renewal_error", EXPIRED))
    with pytest.raises(SlipwayError, match="has lost the cluster's lock"):
        reboot.trigger(Reboot(server.access, "me", 10), False)
    assert server.memory.calls == ["stop kube-apiserver", "start kube-apiserver", "uncordon"]
    assert not server.memory.locked


def test_a_fault_of_slipways_own_also_starts_things_again(server):
    before = server.state()
    said = r"(?s)KeyError.*Started again: slipway-kubelet\.service"
    with pytest.raises(SlipwayError, match=said), guarded() as guard:
        guard.disable("slipway-kubelet.service")
        guard.stop("slipway-kubelet.service")
        raise KeyError("oversight")
    assert server.state() == before


def test_what_was_turned_off_before_is_not_started(server):
    server.disable("slipway-kubelet.service")
    server.stop("slipway-kubelet.service")
    with pytest.raises(SlipwayError, match=r"^refused$"), guarded() as guard:
        guard.stop("slipway-kubelet.service")
        raise SlipwayError("refused")
    assert "kubelet" not in server.memory.running


@pytest.mark.parametrize("check_mode", [False, True])
def test_a_start_that_fails_still_starts_what_an_earlier_step_has_stopped(server, monkeypatch, check_mode):
    def install(*_):
        raise OSError(28, "No space left on device", "/config")

    server.stop("slipway-kubelet.service")
    monkeypatch.setattr(installed, "install", install)
    with pytest.raises(SlipwayError, match=r"/config: No space left on device\. Free some space"):
        converge.start(StartComponents(server.layout.data, components(server), 10), check_mode)
    assert ("kubelet" in server.memory.running) != check_mode


# As etcd 3.5.16 writes them, shortened.
BAD_PAGE = """panic: assertion failed: Page expected to be: 33, but self identifies as 0

goroutine 137 [running]:
go.etcd.io/bbolt._assert(...)
\tgo.etcd.io/bbolt/db.go:1387
go.etcd.io/bbolt.(*page).fastCheck(0x7fa0b8021000, 0x21)
\tgo.etcd.io/bbolt/page.go:57 +0x1d9
"""
BAD_HEAD = '{"level":"panic","msg":"failed to open database","error":"invalid database","stacktrace":"go.etcd.io/etcd"}'
BAD_LOG = '{"level":"fatal","msg":"discovery failed","error":"walpb: crc mismatch"}'


@pytest.mark.parametrize("log", [BAD_PAGE, BAD_HEAD, BAD_LOG])
def test_a_damaged_member_is_named_with_its_remedy(server, monkeypatch, log):
    server.memory.running["etcd"] = "bad"
    monkeypatch.setattr(systemd, "lines_since", lambda *_: log.splitlines())
    with pytest.raises(SlipwayError, match=f"damaged data.*move {server.layout.etcd}/member elsewhere"):
        server.converge(components(server))


def test_other_failures_of_etcd_are_not_called_damage(server):
    elsewhere = BAD_PAGE.replace("go.etcd.io/bbolt._assert", "go.etcd.io/etcd/server.Start")
    for log in (elsewhere, BAD_HEAD.replace("invalid database", "no space left on device"), ""):
        assert etcd_damage.diagnosis(server.layout, log) == ""


@pytest.mark.parametrize("seed", range(20))
def test_no_stack_trace_pushes_the_cause_out_of_the_log_that_is_shown(seed):
    chance = random.Random(seed)
    frames = ["main.main()", "panic({0x1, 0x2})", "created by go.etcd.io/bbolt.(*Tx).Check in goroutine 1"]
    frames += [f"go.etcd.io/bbolt.(*Tx).page({chance.getrandbits(40):#x}?, ...)" for _ in range(50)]
    stack = [f"{frame}\n\tfile.go:{chance.randrange(999)}" for frame in chance.choices(frames, k=chance.randrange(80))]
    assert systemd.telling_lines("\n".join([BAD_PAGE, *stack]), 15) == BAD_PAGE.splitlines()[0]
