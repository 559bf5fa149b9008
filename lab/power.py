"""Making, starting, stopping and destroying hosts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from . import container, disk, network, ssh, vm
from .layout import VM, Host
from .system import Daemon, LabError, python_module, remove_tree, succeeds, tail, wait_until

_BOOT_SECONDS = 90
# Enough to relabel the disk for SELinux and boot again.
_VM_BOOT_SECONDS = 1200


def _supervisor(host: Host) -> Daemon:
    return Daemon(host.directory, "supervisor")


def is_on(host: Host) -> bool:
    return _supervisor(host).running()


def stop(host: Host) -> None:
    # First, or it would answer a reboot that is under way.
    _supervisor(host).kill()
    network.disconnect(host)
    if host.kind != VM:
        container.delete(host)
    ssh.close_connections(host)


def start(host: Host) -> None:
    supervisor = _supervisor(host)
    earlier = supervisor.log.stat().st_size if supervisor.log.exists() else 0

    def answers() -> bool:
        # qemu goes on running after a panic.
        if not supervisor.running() or b"Kernel panic" in supervisor.log.read_bytes()[earlier:]:
            raise LabError(f"{host.name} did not start:\n{tail(supervisor.log)}")
        return succeeds(*ssh.command(host, "true"))

    if not supervisor.running():
        # A supervisor that crashed may have left its host behind.
        stop(host)
        if host.kind == VM:
            network.connect_tap(host)
            supervisor.start(vm.command(host))
        else:
            supervisor.start(["unshare", "--mount", *python_module("supervisor", host.name)])
    seconds, pause = (_VM_BOOT_SECONDS, 2) if host.kind == VM else (_BOOT_SECONDS, 0.05)
    if not wait_until(answers, seconds, pause):
        raise LabError(f"{host.name} did not answer ssh within {seconds} s.\n{tail(supervisor.log)}")


def start_blank(host: Host) -> None:
    stop(host)
    remove_tree(host.disk)
    disk.create(host)
    start(host)


def destroy(host: Host) -> None:
    stop(host)
    remove_tree(host.directory)


def each(action: Callable[[Host], None], hosts: Sequence[Host]) -> None:
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(action, dict.fromkeys(hosts)))
