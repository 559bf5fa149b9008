"""The commands that change the lab. They run one at a time."""

from __future__ import annotations

import os
from pathlib import Path

from . import container, inventory, network, power, services, ssh
from .layout import JUMP, KUBECONFIG, STATE, TOOLS, Builds, Host, existing_hosts
from .prepare import prepare
from .releases import kubernetes_directory
from .system import LabError, remove_tree, say


def _clear() -> None:
    power.each(power.stop, existing_hosts())
    container.remove_cgroups()
    services.stop()
    network.destroy()
    remove_tree(STATE)


def up(servers: int, agents: int, jump: bool) -> None:
    hosts = [Host(f"{letter}{n + 1}") for letter, count in (("s", servers), ("a", agents)) for n in range(count)]
    if jump:
        hosts.append(JUMP)
    builds = prepare()
    # The record of builds is written after the network, so without it the network may be half made.
    if network.exists() and Builds.in_use():
        power.each(power.destroy, existing_hosts())
    else:
        _clear()
        STATE.mkdir(mode=0o700)
        network.create()
    if Builds.in_use() != builds:
        services.stop()
        builds.save()

    network.enter(network.INSIDE)
    services.start(builds)
    ssh.configure()
    remove_tree(TOOLS)
    TOOLS.mkdir()
    os.symlink(kubernetes_directory(Path(builds.releases)) / "kubectl", TOOLS / "kubectl")
    KUBECONFIG.unlink(missing_ok=True)
    power.each(power.start_blank, hosts)
    inventory.write()
    say(f"up: {' '.join(host.name for host in hosts) or 'no hosts'}; the inventory is {inventory.DIRECT}")


def down() -> None:
    _clear()
    inventory.remove()


def add(hosts: list[Host]) -> None:
    for host in hosts:
        if host.directory.exists():
            raise LabError(f"{host.name} exists already. `lab/lab wipe {host.name}` makes it blank.")
    power.each(power.start_blank, hosts)
    inventory.write()


def remove(hosts: list[Host]) -> None:
    power.each(power.destroy, hosts)
    inventory.write()


def stop(hosts: list[Host]) -> None:
    power.each(power.stop, hosts)


def start(hosts: list[Host]) -> None:
    power.each(power.start, hosts)


def wipe(hosts: list[Host]) -> None:
    power.each(power.start_blank, hosts)


def nic(hosts: list[Host]) -> None:
    for host in hosts:
        if not host.second_nic.exists():
            host.second_nic.touch()
            if power.is_on(host):
                network.connect_second_nic(host, int(container.init_pid_file(host).read_text()))
