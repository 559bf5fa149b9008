"""The unit that stands for a pod, against a kubelet that is a thread and containers that are plain processes."""

import json
import os
import secrets
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths, systemd
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host import pod_process
from ansible_collections.slipway.k8s.plugins.module_utils._services import static_pod, static_pod_log
from hypothesis import given
from hypothesis import strategies as st

# It goes down in good order only while its manifest is still there.
SERVES = """
import os, signal, sys, time
def stop(*_):
    print("t stdout F manifest", os.path.exists(sys.argv[1]), flush=True)
    sys.exit()
signal.signal(signal.SIGTERM, stop)
print("t stdout F serving", flush=True)
time.sleep(60)
"""
FAILS = "print('t stderr F unknown flag')"


class Host:
    def __init__(self, root):
        self.root, self.name, self.commands = root, f"api-{secrets.token_hex(4)}", []
        self.link = root / f"agent/pod-manifests/slipway-{self.name}.json"
        self.container, self.done = None, threading.Event()

    def run(self, program, *, then_stop=False, lets_go=True):
        source = self.root / "pod.json"
        source.write_text(json.dumps({"metadata": {}, "spec": {"containers": [{"name": self.name}]}}))
        kubelet = threading.Thread(target=self._kubelet, args=(program, then_stop, lets_go))
        kubelet.start()
        try:
            static_pod.main(str(self.root), self.name, str(source))
        finally:
            self.done.set()
            kubelet.join()

    def _await(self, condition):
        while not condition() and not self.done.wait(0.01):
            pass

    def _kubelet(self, program, then_stop, lets_go):
        self._await(self.link.exists)
        pod = json.loads(self.link.read_text())
        uid, env = pod["metadata"]["uid"], pod["spec"]["containers"][0]["env"]
        own, log = self.root / f"kubelet/pods/{uid}", self.root / f"logs/kube-system_api-s1_{uid}/{self.name}/0.log"
        own.mkdir(parents=True)
        log.parent.mkdir(parents=True)
        with log.open("w") as stream:
            argv, env = [sys.executable, "-c", program, self.link], {each["name"]: each["value"] for each in env}
            self.container = subprocess.Popen(argv, env=env, stdout=stream)
        if then_stop:
            self._await(log.read_text)
            signal.raise_signal(signal.SIGTERM)
        self.container.wait()
        self._await(lambda: not self.link.exists())
        if lets_go:
            own.rmdir()


@pytest.fixture
def host(tmp_path, monkeypatch):
    found = Host(tmp_path)
    monkeypatch.setattr(paths, "RUN", f"{tmp_path}/run")
    monkeypatch.setattr(paths, "KUBELET_DIR", f"{tmp_path}/kubelet")
    monkeypatch.setattr(paths, "POD_LOGS", f"{tmp_path}/logs")
    monkeypatch.setattr(static_pod, "PAUSE", 0.01)
    monkeypatch.setattr(static_pod, "run", lambda argv, **_: found.commands.append(argv))
    monkeypatch.setattr(systemd, "unit", lambda name: systemd.Unit(active=True))
    monkeypatch.setenv("INVOCATION_ID", "0123abcd")
    monkeypatch.delenv("NOTIFY_SOCKET", raising=False)
    handler = signal.getsignal(signal.SIGTERM)
    yield found
    signal.signal(signal.SIGTERM, handler)


def test_a_stop_ends_the_container_before_the_manifest_goes(host, capfd):
    host.run(SERVES, then_stop=True)
    assert capfd.readouterr().out == "serving\nmanifest True\n"
    assert not os.path.lexists(host.link)
    assert (host.container.returncode, host.commands) == (0, [])


def test_a_container_that_exits_fails_the_unit_with_its_words(host, capfd):
    with pytest.raises(SlipwayError, match="has exited"):
        host.run(FAILS)
    assert capfd.readouterr().out == "unknown flag\n"
    assert not os.path.lexists(host.link)


def test_a_kubelet_that_holds_on_to_the_pod_is_restarted(host, monkeypatch):
    monkeypatch.setattr(static_pod, "RELEASE_LIMIT", 0.05)
    with pytest.raises(SlipwayError):
        host.run(FAILS, lets_go=False)
    assert host.commands == [["systemctl", "try-restart", "--no-block", "slipway-kubelet.service"]]


def test_what_a_killed_unit_left_is_ended_and_other_pods_are_not(host):
    def container(name):
        argv, env = [sys.executable, "-c", SERVES], {pod_process.MARK: f"{name}/old"}
        process = subprocess.Popen(argv, env=env, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    with container(host.name) as own, container(f"{host.name}-2") as other:
        static_pod.end(str(host.root), host.name)
        found = own.poll(), other.poll()
        other.kill()
        own.kill()
    assert found == (-signal.SIGKILL, None)


def test_a_path_that_the_host_lacks_is_not_mounted(tmp_path):
    volumes = [
        {"name": "host-there", "hostPath": {"path": str(tmp_path)}},
        {"name": "host-missing", "hostPath": {"path": f"{tmp_path}/no"}},
        {"name": "host-log", "hostPath": {"path": f"{tmp_path}/no", "type": "DirectoryOrCreate"}},
        {"name": "theirs", "hostPath": {"path": f"{tmp_path}/no"}},
    ]
    container = {"name": "etcd", "volumeMounts": [{"name": volume["name"]} for volume in volumes]}
    spec = static_pod.instance({"metadata": {}, "spec": {"volumes": volumes, "containers": [container]}}, "etcd", "1")[
        "spec"
    ]
    for listed in (spec["volumes"], spec["containers"][0]["volumeMounts"]):
        assert [each["name"] for each in listed] == ["host-there", "host-log", "theirs"]


def test_a_log_is_followed_through_half_lines_and_a_rotation(tmp_path):
    path, follower = Path(tmp_path, "0.log"), static_pod_log.Follower(f"{tmp_path}/*.log")
    assert follower.read() == b""
    with path.open("wb", buffering=0) as stream:
        stream.write(b"t stdout P one \nt stdout F li")
        assert follower.read() == b"one "
        path.rename(tmp_path / "rotated")
        stream.write(b"ne\n")
        assert follower.read() == b"line\n"
        stream.write(b"t stderr F last\n")
    path.write_bytes(b"t stdout F new\n")
    assert follower.read() == b"last\nnew\n"
    follower.close()


@given(st.binary(max_size=30))
def test_a_record_gives_back_its_text(text):
    assert static_pod_log.message(b"2026-01-01T00:00:00Z stderr F " + text) == text + b"\n"
    assert static_pod_log.message(b"2026-01-01T00:00:00Z stdout P " + text) == text
