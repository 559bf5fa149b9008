"""Making, starting, stopping and destroying hosts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from . import container, disk, network, ssh
from .layout import Builds, Host
from .system import Daemon, LabError, python_module, remove_tree, succeeds, tail, wait_until

_BOOT_SECONDS = 90


def _supervisor(host: Host) -> Daemon:
    return Daemon(host.directory, "supervisor")


def is_on(host: Host) -> bool:
    return _supervisor(host).running()


def stop(host: Host) -> None:
    # First, or it would answer a reboot that is under way.
    _supervisor(host).kill()
    network.disconnect(host)
    container.delete(host)
    ssh.close_connections(host)


def start(host: Host) -> None:
    supervisor = _supervisor(host)

    def answers() -> bool:
        if not supervisor.running():
            raise LabError(f"{host.name} did not start:\n{tail(supervisor.log)}")
        return succeeds(*ssh.command(host, "true"))

    if not supervisor.running():
        # A supervisor that crashed may have left its host behind.
        stop(host)
        supervisor.start(["unshare", "--mount", *python_module("supervisor", host.name)])
    if not wait_until(answers, _BOOT_SECONDS):
        raise LabError(f"{host.name} did not answer ssh within {_BOOT_SECONDS} s.\n{tail(supervisor.log)}")


def start_blank(host: Host) -> None:
    stop(host)
    remove_tree(host.disk)
    disk.create(host, Builds.required())
    start(host)


def destroy(host: Host) -> None:
    stop(host)
    remove_tree(host.directory)


def each(action: Callable[[Host], None], hosts: Sequence[Host]) -> None:
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(action, dict.fromkeys(hosts)))
