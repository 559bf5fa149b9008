"""Ends a host's pods once its kubelet has stopped."""

from __future__ import annotations

import contextlib
import os
import re
import signal

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.process import run, which
from .._base.waiting import wait_for

KILL_LIMIT = 30
# Only at the top. Deeper down, it is the cgroup of a cluster that runs inside some container.
_POD_CGROUP = re.compile(r"^\d+:[^:]*:/kubepods(\.slice)?(/|$)", re.MULTILINE)


def processes(proc: str) -> set[int]:
    """Our shims, what descends from them, and what is in the pods' cgroups."""
    found, parents = set(), {}
    for pid in map(int, filter(str.isdecimal, os.listdir(proc))):
        with contextlib.suppress(OSError, ValueError):
            state, parent = (files.read_text(f"{proc}/{pid}/stat") or "").rpartition(")")[2].split()[:2]
            if state == "Z":
                continue
            parents[pid] = int(parent)
            if _POD_CGROUP.search(files.read_text(f"{proc}/{pid}/cgroup") or "") or _is_shim(f"{proc}/{pid}/exe"):
                found.add(pid)
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return found


def _is_shim(link: str) -> bool:
    program = os.readlink(link)
    return program.startswith(f"{paths.PROGRAMS}/") and os.path.basename(program).startswith("containerd-shim")


def kill(outcome: Outcome) -> None:
    def survivors() -> str:
        pids = sorted(processes("/proc") - {1, os.getpid()})
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return f"the processes {', '.join(map(str, pids))} do not end" if pids else ""

    try:
        wait_for("the pods to end", survivors, KILL_LIMIT)
    except SlipwayError as error:
        outcome.notices.append(f"{error} They may be waiting for storage. Reboot the host to end them.")


def remove_from(endpoint: str, outcome: Outcome) -> bool:
    """For a runtime that is the operator's. Returns whether its pods are gone."""
    socket = endpoint.removeprefix("unix://")
    try:
        if "containerd" not in socket or not which("ctr"):
            raise SlipwayError("ctr is not installed, or the runtime is not containerd")
        ctr = ["ctr", f"--address={socket}", "--namespace=k8s.io"]
        for kind, options in (("tasks", ["--force"]), ("containers", [])):
            for name in run([*ctr, kind, "list", "--quiet"]).stdout.split():
                # The runtime deletes a task by itself when it sees it end.
                run([*ctr, kind, "delete", *options, name], check=False)
        if run([*ctr, "tasks", "list", "--quiet"]).stdout.strip():
            raise SlipwayError("ctr could not delete them")
    except SlipwayError as error:
        outcome.notices.append(f"Pods may still run in {endpoint} ({error}). Remove them with `crictl rmp -af`.")
        return False
    return True
