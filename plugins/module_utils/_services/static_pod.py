"""The main process of a unit that stands for a static pod: the pod runs while the unit does, and at no other time.

The pod's restartPolicy is Never, so each start waits for the unit's start conditions. Its manifest is a link into /run,
which a boot leaves dangling. Its UID is the unit's invocation ID.
"""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import sys
import time
from typing import Any, Callable

from .._base import files, paths, systemd
from .._base.errors import SlipwayError
from .._base.journal import say
from .._base.paths import Layout
from .._base.process import run
from .._host import pod_process
from .._model.host_settings import OPTIONAL_VOLUME
from .static_pod_log import Follower

KUBELET = "slipway-kubelet.service"
PAUSE = 0.2
# Seconds for a container to appear: until the kubelet's reasons are shown, and until the next try.
EXPLAIN_EVERY, START_LIMIT = 10, 120
# Both together stay below systemd's 90 s.
GRACE, RELEASE_LIMIT = 60, 15


def _placed(name: str) -> str:
    return f"{paths.RUN}/pods/{name}.json"


def _link(layout: Layout, name: str) -> str:
    return f"{layout.pod_manifests}/slipway-{name}.json"


def main(data_dir: str, name: str, source: str) -> None:
    layout, uid = Layout(data_dir), os.environ["INVOCATION_ID"]
    stopping: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, __: stopping.append(number))
    log = Follower(f"{paths.POD_LOGS}/*_{uid}/{name}/0.log")
    end(data_dir, name)
    files.write_json(_placed(name), instance(files.read_json(source), name, uid))
    files.make_directory(layout.pod_manifests, 0o700)
    os.symlink(_placed(name), _link(layout, name))
    try:
        process = _await_start(name, uid, log, stopping)
        if process:
            _notify()
            _until(lambda: bool(stopping) or not pod_process.alive(process), float("inf"), log)
            # Signal the process instead of removing the manifest. The kubelet would send a second signal, at which an
            # API server exits at once instead of shutting down gracefully.
            pod_process.send(process, signal.SIGTERM)
            _until(lambda: not pod_process.alive(process), GRACE, log)
    finally:
        _notify("STOPPING=1")
        end(data_dir, name, log)
        log.close()
    if not stopping:
        raise SlipwayError(f"The container {name} has exited.")


def instance(pod: dict[str, Any], name: str, uid: str) -> dict[str, Any]:
    """The manifest of one start. A file that is missing is left for the program to complain of."""
    template = pod["spec"]
    missing = {
        volume["name"]
        for volume in template.get("volumes") or ()
        if volume["name"].startswith(OPTIONAL_VOLUME)
        and (volume.get("hostPath") or {}).keys() == {"path"}
        and not os.path.exists(volume["hostPath"]["path"])
    }
    template["volumes"] = [volume for volume in template.get("volumes") or () if volume["name"] not in missing]
    for container in (*(template.get("initContainers") or ()), *template["containers"]):
        mounts = container.get("volumeMounts") or ()
        container["volumeMounts"] = [mount for mount in mounts if mount["name"] not in missing]
        if container["name"] == name:
            container["env"] = [*(container.get("env") or ()), {"name": pod_process.MARK, "value": f"{name}/{uid}"}]
    pod["metadata"]["uid"] = uid
    return pod


def _await_start(name: str, uid: str, log: Follower, stopping: list[int]) -> tuple[int, int] | None:
    """None if it has ended before it was seen, or is no longer wanted."""
    started = time.time()
    for __ in range(START_LIMIT // EXPLAIN_EVERY):
        deadline = time.monotonic() + EXPLAIN_EVERY
        while time.monotonic() < deadline:
            _relay(log)
            process = pod_process.find(name, uid)
            # The kubelet gets a moment to show that it has taken the pod up, so that `end` knows to wait for it.
            if process or log.has_spoken or (stopping and time.time() - started > 1):
                return process
            time.sleep(PAUSE)
        say(f"Waiting: {_why_not(name, uid, started)}")
    _restart_kubelet()
    raise SlipwayError(f"The kubelet has not started the pod {name} in {START_LIMIT} s.")


def _why_not(name: str, uid: str, since: float) -> str:
    if not systemd.unit(KUBELET).active:
        return f"{KUBELET}, which starts this pod, is not running"
    marks = (uid, f"slipway-{name}.json", f"kube-system/{name}-")
    lines = [
        line
        for line in systemd.lines_since(KUBELET, since)
        # Until there is an API, the kubelet cannot tell it of the pod, and says so.
        if any(mark in line for mark in marks) and "https://127.0.0.1" not in line and " err=" in line
    ]
    said = f". It said: {lines[-1].partition('] ')[2][:600]}" if lines else f". See `journalctl -u {KUBELET}`"
    return f"the kubelet has not started the pod{said}"


def end(data_dir: str, name: str, log: Follower | None = None) -> None:
    """Leaves nothing of the pod. It also runs after the main process, in case that was killed."""
    files.remove(_link(Layout(data_dir), name))
    uid = files.read_json(_placed(name), {}).get("metadata", {}).get("uid")
    kubelet_dir = files.read_whole_json(Layout(data_dir).record, {}).get("kubelet_dir", paths.KUBELET_DIR)

    def released() -> bool:
        if process := pod_process.find(name):
            pod_process.send(process, signal.SIGKILL)
            _until(lambda: not pod_process.alive(process), RELEASE_LIMIT, log)
            return False
        return not (uid and os.path.exists(f"{kubelet_dir}/pods/{uid}") and systemd.unit(KUBELET).active)

    if not _until(released, RELEASE_LIMIT, log):
        _restart_kubelet()
    files.remove(_placed(name))


def _restart_kubelet() -> None:
    """A kubelet that has never reached the API does not release a pod, and starts no other of that name."""
    if systemd.unit(KUBELET).active:
        say(f"Restarting {KUBELET}, which may still hold a former pod. Its containers keep running.")
        run(["systemctl", "try-restart", "--no-block", KUBELET], check=False)


def _until(done: Callable[[], bool], limit: float, log: Follower | None) -> bool:
    deadline = time.monotonic() + limit
    while not (result := done()) and time.monotonic() < deadline:
        _relay(log)
        time.sleep(PAUSE)
    _relay(log)
    return result


def _relay(log: Follower | None) -> None:
    # A full disk must not end the program.
    with contextlib.suppress(OSError):
        text = log.read() if log else b""
        while text:
            text = text[os.write(sys.stdout.fileno(), text) :]


def _notify(state: str = "READY=1") -> None:
    address = os.environ.get("NOTIFY_SOCKET", "")
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.sendto(state.encode(), f"\0{address[1:]}" if address.startswith("@") else address)
