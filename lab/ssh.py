"""The lab's key, its ssh configurations and its shared connections."""

from __future__ import annotations

from .layout import JUMP, STATE, VM, Host
from .network import JUMP_ADDRESS
from .system import run, succeeds, write

_DIRECTORY = STATE / "ssh"
_KEY = _DIRECTORY / "key"
_SOCKETS = _DIRECTORY / "sockets"
CONFIG = _DIRECTORY / "config"
JUMP_CONFIG = _DIRECTORY / "config-jump"

# A wiped host is a new machine at an old address, so host keys are not remembered.
_COMMON = f"""\
Host *
    IdentityFile {_KEY}
    IdentitiesOnly yes
    IdentityAgent none
    BatchMode yes
    StrictHostKeyChecking no
    UserKnownHostsFile /dev/null
    GlobalKnownHostsFile /dev/null
    LogLevel ERROR
    KexAlgorithms curve25519-sha256
    Ciphers aes128-gcm@openssh.com
    ConnectTimeout 5
    ServerAliveInterval 5
    ServerAliveCountMax 4
"""

_THROUGH_JUMP = f"""\
Host {JUMP.name}
    HostName {JUMP_ADDRESS}
Host 192.0.2.*
    ProxyJump {JUMP.name}
Host *
    User deploy
"""


def configure() -> None:
    _SOCKETS.mkdir(parents=True, exist_ok=True)
    if not _KEY.with_suffix(".pub").exists():
        _KEY.unlink(missing_ok=True)
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", _KEY)
    write(CONFIG, _COMMON)
    write(JUMP_CONFIG, _THROUGH_JUMP + _COMMON)


def public_key() -> str:
    return _KEY.with_suffix(".pub").read_text()


def options(jump: bool = False) -> list[str]:
    """On the command line, because Ansible adds a ControlPath of its own unless it sees one there."""
    config, route = (JUMP_CONFIG, "jump") if jump else (CONFIG, "direct")
    sharing = ["ControlMaster=auto", "ControlPersist=10m", f"ControlPath={_SOCKETS}/{route}-%r@%h"]
    return ["-F", str(config), *(word for option in sharing for word in ("-o", option))]


def command(host: Host, *words: str) -> list[str]:
    patience = ["-o", "ConnectTimeout=60"] if host.kind == VM else []
    return ["ssh", *options(), *patience, "-l", "root", "--", host.address, *words]


def close_connections(host: Host) -> None:
    for socket in _SOCKETS.glob("*@*"):
        if socket.name.endswith(f"@{host.address}") or (host == JUMP and socket.name.startswith("jump-")):
            succeeds("ssh", "-F", CONFIG, "-S", socket, "-O", "exit", host.address)
            socket.unlink(missing_ok=True)
