"""Timed runs of ansible-playbook. Both sides get the clone's ansible.cfg and the lab's inventory."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lab import ssh
from lab.inventory import DIRECT
from lab.layout import CHECKOUT, OUTPUT
from lab.system import LabError, tail

from . import relay

SITE = CHECKOUT / "site.yml"
PLAYBOOKS = Path(__file__).with_name("playbooks")
LOGS = OUTPUT / "logs/bench"
LIMIT = 900
# What Slipway's roles set for themselves.
_SETTINGS = {"ANSIBLE_PIPELINING": "1", "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3"}


@dataclass
class Run:
    started: float = field(default_factory=time.monotonic)
    seconds: float = 0
    # When each play began, in seconds from the start.
    plays: dict[str, float] = field(default_factory=dict)
    changed: bool = False


def packaged(names: Sequence[str]) -> str:
    return f"--extra-vars={json.dumps({'slipway_packaged': names})}"


def through_relay() -> str:
    """With shared connections of their own, since the direct ones would pass the relay by."""
    options = [*(word.replace("/direct-", "/relay-") for word in ssh.options()), "-o", relay.proxy_command()]
    return f"--extra-vars={json.dumps({'ansible_ssh_args': shlex.join(options)})}"


def playbook(
    label: str, path: Path, *arguments: str, root: Path = CHECKOUT, watch: Callable[[int], None] | None = None
) -> Run:
    """`root` is the copy of the collection to use. `watch` gets the process's ID, in a thread of its own."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHONPATH"))}
    own = {
        "ANSIBLE_CONFIG": str(root / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(root / "collections"),
        # It names each play, which gives the stages.
        "ANSIBLE_STDOUT_CALLBACK": "default",
        "ANSIBLE_NOCOLOR": "1",
        "PYTHONUNBUFFERED": "1",
    }
    LOGS.mkdir(parents=True, exist_ok=True)
    log, run = LOGS / f"{label}.log", Run()
    process = subprocess.Popen(
        ["timeout", str(LIMIT), "ansible-playbook", path, f"--inventory={DIRECT}", *arguments],
        env={**inherited, **_SETTINGS, **own},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if watch:
        threading.Thread(target=watch, args=(process.pid,), daemon=True).start()
    with log.open("w", buffering=1) as stream:
        for line in process.stdout or ():
            now = time.monotonic() - run.started
            stream.write(f"{now:6.1f} {line}")
            if play := re.match(r"PLAY \[(.*)\]", line):
                run.plays.setdefault(play[1], now)
            run.changed |= bool(re.search(r" changed=[1-9]", line))
    process.wait()
    run.seconds = time.monotonic() - run.started
    if process.returncode:
        raise LabError(f"{path.name} ended with status {process.returncode}. The end of {log}:\n{tail(log, 40)}")
    return run


def quiet(label: str, *arguments: str, root: Path = CHECKOUT) -> Run:
    """A run of site.yml that must have nothing to change."""
    run = playbook(label, root / "site.yml", *arguments, root=root)
    if run.changed:
        raise LabError(f"The second run changed something. See {LOGS}.")
    return run
