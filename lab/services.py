"""The services at the lab's gateway. Whoever starts one is in the lab's network."""

from __future__ import annotations

import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import layout, prepare, registry, s3
from .layout import GATEWAY, STATE, SWITCHED_OFF, Builds
from .system import Daemon, LabError, python_module, remove_tree, tail, wait_until, write

_START_SECONDS = 120
_STANDARD = ("mirror", "apt", "registry", "proxy")
# One process serves both on one port, so each is switched off by a file that it looks for.
_SWITCHED = ("mirror", "apt")


@dataclass(frozen=True)
class _Server:
    service: str
    daemon: Daemon
    port: int
    command: Callable[[], list[str | Path]]
    set_up: Callable[[], bool] = lambda: True

    def ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((GATEWAY, self.port)) == 0 and self.set_up()

    def start(self) -> None:
        if self.daemon.running():
            return
        self.daemon.start(self.command())
        if not wait_until(lambda: not self.daemon.running() or self.ready(), _START_SECONDS) or not self.ready():
            self.daemon.kill()
            raise LabError(f"The service {self.service} did not start:\n{tail(self.daemon.log)}")


def _debian(program: str, *arguments: str | Path) -> list[str | Path]:
    # It was linked for the hosts' C library, which may be newer than the machine's.
    libraries = Path(Builds.required().image, "usr/lib/x86_64-linux-gnu")
    loader = libraries / "ld-linux-x86-64.so.2"
    return [loader, "--library-path", libraries, prepare.debian_program(program), *arguments]


def _proxy() -> list[str | Path]:
    config = STATE / "proxy.conf"
    write(config, f"Listen {GATEWAY}\nPort {layout.PROXY_PORT}\nLogLevel Connect\nMaxClients 200\nTimeout 600\n")
    return _debian("tinyproxy", "-d", "-c", config)


_SERVERS = (
    _Server("mirror", Daemon(STATE, "mirror"), layout.MIRROR_PORT, lambda: [*python_module("mirror")]),
    _Server(
        "registry",
        Daemon(STATE, "registry"),
        layout.REGISTRY_PORT,
        lambda: _debian("docker-registry", "serve", registry.configure_open()),
    ),
    _Server(
        "registry",
        Daemon(STATE, "private-registry", log="registry"),
        layout.PRIVATE_REGISTRY_PORT,
        lambda: _debian("docker-registry", "serve", registry.configure_private()),
    ),
    _Server("proxy", Daemon(STATE, "proxy"), layout.PROXY_PORT, _proxy),
    _Server("s3", Daemon(STATE, "s3"), layout.S3_PORT, s3.command, s3.make_bucket),
)


def start(name: str) -> None:
    if name in _SWITCHED:
        (SWITCHED_OFF / name).unlink(missing_ok=True)
        name = "mirror"
    for server in _SERVERS:
        if server.service == name:
            server.start()


def stop(name: str) -> None:
    if name in _SWITCHED:
        write(SWITCHED_OFF / name, "")
        return
    for server in _SERVERS:
        if server.service == name:
            server.daemon.kill()


def reset() -> None:
    """Leaves the standard services running, S3 off and empty, and every log empty."""
    stop("s3")
    remove_tree(s3.DATA)
    for name in _STANDARD:
        start(name)
    for server in _SERVERS:
        server.daemon.log.write_text("")


def stop_all() -> None:
    for server in _SERVERS:
        server.daemon.kill()
