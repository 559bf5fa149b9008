"""The commands that change the lab. They run one at a time."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from . import container, inventory, kinds, network, power, prepare, registry, services, ssh, tls
from .layout import (
    CUT,
    DEBIAN_12,
    FILES,
    JUMP,
    KUBECONFIG,
    RELEASE_SETS,
    STATE,
    SUPPLIED,
    TOOLS,
    VM,
    Builds,
    Host,
    existing_hosts,
    supplied_versions,
    versions_in,
)
from .releases import kubernetes_directory
from .system import LabError, remove_tree, say, write


def _clear() -> None:
    power.each(power.stop, existing_hosts())
    container.remove_cgroups()
    services.stop_all()
    network.destroy()
    remove_tree(STATE)


def _link_tools(builds: Builds) -> None:
    clients = prepare.clients()
    remove_tree(TOOLS)
    TOOLS.mkdir()
    for tool in (kubernetes_directory(Path(builds.releases)) / "kubectl", clients / "bin/helm", clients / "bin/crane"):
        (TOOLS / tool.name).symlink_to(tool)
    # It would look for its package's policy under the machine's /etc.
    skopeo = [f"{clients}/bin/skopeo", f"--policy={clients}/etc/containers/policy.json"]
    write(TOOLS / "skopeo", f'#!/bin/sh\nexec {shlex.join(skopeo)} "$@"\n', 0o755)


def _serve(builds: Builds) -> None:
    """Makes these builds the ones in use, and enters the lab's network."""
    if Builds.in_use() != builds:
        services.stop_all()
        remove_tree(RELEASE_SETS)
        registry.add_images(Path(builds.registry))
        builds.save()
    if supplied := os.environ.get("SLIPWAY_RELEASES"):
        if not Path(supplied, "versions.json").is_file():
            raise LabError(
                f"SLIPWAY_RELEASES names {supplied}, which has no versions.json. See docs/development/lab.md."
            )
        _serve_set(SUPPLIED, Path(supplied).resolve())
    tls.issue()
    _link_tools(builds)
    network.enter(network.INSIDE)


def _choose_kind(hosts: list[Host], kind: str) -> None:
    kinds.provide(kind)
    if kind == DEBIAN_12:
        versions(DEBIAN_12)
    for host in hosts:
        write(host.kind_file, kind)


def up(servers: int, agents: int, jump: bool, kind: str) -> None:
    hosts = [Host(f"{letter}{n + 1}") for letter, count in (("s", servers), ("a", agents)) for n in range(count)]
    builds = prepare.standard()
    # The record of builds is written after the network, so without it the network may be half made.
    if network.exists() and Builds.in_use():
        power.each(power.destroy, existing_hosts())
    else:
        _clear()
        STATE.mkdir(mode=0o700)
        network.create()
    for directory in (FILES, CUT):
        remove_tree(directory)
    _serve(builds)
    services.reset()
    ssh.configure()
    KUBECONFIG.unlink(missing_ok=True)
    _choose_kind(hosts, kind)
    if jump:
        hosts.append(JUMP)
    power.each(power.start_blank, hosts)
    inventory.write()
    say(f"up: {' '.join(host.name for host in hosts) or 'no hosts'}; the inventory is {inventory.DIRECT}")


def down() -> None:
    _clear()
    inventory.remove()


def service(action: str, names: list[str]) -> None:
    for name in names:
        (services.start if action == "start" else services.stop)(name)


def versions(name: str) -> dict[str, object]:
    """Serves a set of releases and its images from now on. Returns the variables that select it."""
    if name == "default":
        return inventory.version_variables(Builds.required().versions())
    if name == SUPPLIED:
        return inventory.version_variables({**Builds.required().versions(), **supplied_versions()})
    built = prepare.release_set(name, Builds.required())
    _serve_set(name, built)
    return inventory.version_variables(versions_in(built))


def _serve_set(name: str, built: Path) -> None:
    link = RELEASE_SETS / name
    if link.resolve() != built:
        registry.add_images(built)
        RELEASE_SETS.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(built)


def add(hosts: list[Host], kind: str) -> None:
    if kind == VM and JUMP in hosts:
        raise LabError(f"{JUMP.name} cannot be a virtual machine. Add it without --kind.")
    for host in hosts:
        if host.directory.exists():
            raise LabError(f"{host.name} exists already. `lab/lab wipe {host.name}` makes it a fresh host.")
    _choose_kind(hosts, kind)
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


def cmdline(host: Host, words: list[str]) -> None:
    if host.kind != VM:
        raise LabError(f"{host.name} runs on this machine's kernel. Only a host of `--kind vm` has its own.")
    write(host.kernel_arguments, " ".join(words))


def nic(hosts: list[Host]) -> None:
    if any(host.kind == VM for host in hosts):
        raise LabError("A virtual machine has one interface. Only a container can get a second.")
    for host in hosts:
        if not host.second_nic.exists():
            host.second_nic.touch()
            if power.is_on(host):
                network.connect_second_nic(host, int(container.init_pid_file(host).read_text()))
