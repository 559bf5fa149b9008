"""The mirror and the image registry, at the lab's gateway. The caller is in the lab's network."""

from __future__ import annotations

import json
import socket
from pathlib import Path

from .layout import GATEWAY, MIRROR_PORT, REGISTRY, REGISTRY_PORT, STATE, Builds
from .system import Daemon, LabError, python_module, remove_tree, run, tail, wait_until, write

DAEMONS = {name: Daemon(STATE, name) for name in ("mirror", "registry")}


def _registry_command(builds: Builds) -> list[str | Path]:
    # A copy, so that images pushed to it stay out of the cache.
    storage = STATE / "registry"
    remove_tree(storage)
    run("cp", "-a", Path(builds.registry, "storage"), storage)
    config = {
        "version": "0.1",
        "log": {"level": "error"},
        "storage": {"filesystem": {"rootdirectory": str(storage)}},
        "http": {"addr": REGISTRY},
    }
    write(STATE / "registry.yml", json.dumps(config))
    # It was linked for the hosts' C library, which may be newer than the machine's.
    libraries = Path(builds.image, "usr/lib/x86_64-linux-gnu")
    loader: list[str | Path] = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    return [*loader, Path(builds.registry, "docker-registry"), "serve", STATE / "registry.yml"]


def _await(name: str, port: int) -> None:
    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((GATEWAY, port)) == 0

    if not wait_until(lambda: listens() or not DAEMONS[name].running(), 30) or not listens():
        raise LabError(f"The {name} did not start:\n{tail(DAEMONS[name].log)}")


def start(builds: Builds) -> None:
    """Starts those that are not running, and empties both logs."""
    if not DAEMONS["mirror"].running():
        DAEMONS["mirror"].start(python_module("mirror"))
    if not DAEMONS["registry"].running():
        DAEMONS["registry"].start(_registry_command(builds))
    _await("mirror", MIRROR_PORT)
    _await("registry", REGISTRY_PORT)
    for daemon in DAEMONS.values():
        daemon.log.write_text("")


def stop() -> None:
    for daemon in DAEMONS.values():
        daemon.kill()
