"""Runs one host until it powers off: `python -m lab.supervisor HOST`, in a mount namespace of its own."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from . import container, kinds, network, ssh
from .layout import Host
from .system import LabError, libc, remove_tree, run

_PR_SET_CHILD_SUBREAPER = 36


def _mount_root(host: Host, image: Path) -> None:
    root, work = host.directory / "root", host.directory / "work"
    root.mkdir(exist_ok=True)
    # `volatile` spares the machine a sync of its whole disk, and wants a new work directory each time.
    remove_tree(work)
    work.mkdir()
    # Layers are named relative to the image, whose path may hold characters that mount options cannot.
    options = f"lowerdir=.,upperdir={host.disk / 'upper'},workdir={work},volatile"
    run("env", f"--chdir={image}", "mount", "-t", "overlay", "-o", options, "overlay", root)


def _boot(host: Host) -> str:
    """Returns, once the host has shut down, what it asked for."""
    power, pid_file = container.power_file(host), container.init_pid_file(host)
    power.write_text("")
    try:
        # Its output is the host's console, which stays open, so it goes to the log and not to a pipe.
        if subprocess.call([*container.RUNC, "create", "--bundle", host.directory, "--pid-file", pid_file, host.name]):
            raise LabError("runc could not create the host.")
        pid = int(pid_file.read_text())
        network.connect(host, pid)
        run(*container.RUNC, "start", host.name)
        os.waitpid(pid, 0)
    finally:
        network.disconnect(host)
        container.delete(host)
        ssh.close_connections(host)
    return power.read_text().strip()


def main(host: Host) -> None:
    # runc exits after creating the host, whose first process then becomes this one's child.
    libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _mount_root(host, kinds.image(host))
    container.write_bundle(host)
    while _boot(host) == "reboot":
        pass


if __name__ == "__main__":
    try:
        main(Host(sys.argv[1]))
    except LabError as error:
        sys.exit(str(error))
