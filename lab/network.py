"""The lab's network: bridges in a namespace with no uplink, and an outside that reaches only j1."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .layout import GATEWAY, JUMP, STATE, Host
from .system import libc, run, succeeds

INSIDE = STATE / "inside.net"
OUTSIDE = STATE / "outside.net"
# The network that the lab was started from. Only downloads for the cache use it.
_MACHINE = STATE / "machine.net"
JUMP_ADDRESS = f"198.51.100.{JUMP.number}"

_CLONE_NEWNET = 0x40000000
_HAS_IPV6 = Path("/proc/sys/net/ipv6").exists()


def _ip(namespace: Path, *commands: str) -> None:
    lines = [command for command in commands if _HAS_IPV6 or "::" not in command]
    run("nsenter", f"--net={namespace}", "ip", "-batch", "-", stdin="\n".join(lines) + "\n")


def mac(network: int, number: int) -> str:
    return f"02:00:00:00:{network:02x}:{number:02x}"


def _namespace_of(pid: int | str) -> Path:
    return Path(f"/proc/{pid}/ns/net")


def _is_namespace(path: Path) -> bool:
    return path.exists() and path.stat().st_dev == _namespace_of("self").stat().st_dev


def exists() -> bool:
    return _is_namespace(INSIDE) and _is_namespace(OUTSIDE)


def enter(namespace: Path) -> None:
    """Moves this process, and so all that it starts, into the namespace."""
    with namespace.open() as file:
        libc("setns", file.fileno(), _CLONE_NEWNET)


@contextmanager
def uplink() -> Iterator[None]:
    """Lets a build download, even if it was asked for from inside the lab."""
    within = [name for name in filter(_is_namespace, (INSIDE, OUTSIDE)) if name.samefile(_namespace_of("self"))]
    if not within or not _is_namespace(_MACHINE):
        yield
        return
    enter(_MACHINE)
    try:
        yield
    finally:
        enter(within[0])


def remember_machine() -> None:
    _MACHINE.touch()
    run("mount", "--bind", _namespace_of("self"), _MACHINE)


def create() -> None:
    remember_machine()
    for namespace in (INSIDE, OUTSIDE):
        namespace.touch()
        # Without a limit on ICMP, every query to the absent name server is refused at once.
        settings = "cd /proc/sys/net/ipv4 && echo 0 >ip_forward && echo 0 >icmp_ratelimit"
        run("unshare", f"--net={namespace}", "sh", "-c", settings)
        _ip(namespace, "link set lo up")
    _ip(
        INSIDE,
        f"link add br0 address {mac(0, 1)} up type bridge mcast_snooping 0",
        f"address add {GATEWAY}/24 dev br0",
        "address add 2001:db8::1/64 dev br0 nodad",
        f"link add br1 address {mac(1, 1)} up type bridge mcast_snooping 0",
        "address add 203.0.113.1/24 dev br1",
    )


def destroy() -> None:
    for namespace in filter(_is_namespace, (INSIDE, OUTSIDE)):
        _end_processes_in(namespace)
        run("umount", "--lazy", namespace)
    if _is_namespace(_MACHINE):
        run("umount", "--lazy", _MACHINE)


def _end_processes_in(namespace: Path) -> None:
    """Ends what `exec` started there, unless that is who asks."""
    if namespace.samefile(_namespace_of("self")):
        return
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if namespace.samefile(_namespace_of(process.name)):
                os.kill(int(process.name), signal.SIGKILL)


def _plug(host: Host, pid: int, network: int, prefix: str) -> None:
    cable, device = f"{host.name}-eth{network}", f"eth{network}"
    peer = f"peer name {device} address {mac(network, host.number)} netns {pid}"
    _ip(INSIDE, f"link add {cable} master br{network} up type veth {peer}")
    _ip(_namespace_of(pid), f"address add {prefix}.{host.number}/24 brd + dev {device}", f"link set {device} up")


def connect_second_nic(host: Host, pid: int) -> None:
    _plug(host, pid, 1, "203.0.113")


def connect(host: Host, pid: int) -> None:
    """Wires up the host whose first process is `pid`. From outside, since hosts have no `ip`."""
    _plug(host, pid, 0, "192.0.2")
    _ip(
        _namespace_of(pid),
        "link set lo up",
        f"route add default via {GATEWAY}",
        f"address add 2001:db8::{host.number}/64 dev eth0 nodad",
        "route add ::/0 via 2001:db8::1",
    )
    if host.second_nic.exists():
        connect_second_nic(host, pid)
    if host == JUMP:
        peer = f"peer name out0 address {mac(2, host.number)} netns {pid}"
        _ip(
            OUTSIDE,
            f"link add {host.name}-out0 up type veth {peer}",
            f"address add 198.51.100.1/24 dev {host.name}-out0",
        )
        _ip(_namespace_of(pid), f"address add {JUMP_ADDRESS}/24 dev out0", "link set out0 up")


def tap(host: Host) -> str:
    return f"{host.name}-eth0"


def connect_tap(host: Host) -> None:
    """The cable of a virtual machine, which sets its own addresses."""
    _ip(INSIDE, f"tuntap add {tap(host)} mode tap", f"link set {tap(host)} master br0 up")


def disconnect(host: Host) -> None:
    """Pulls the host's cables, so that nothing it sends while dying reaches a peer."""
    cables = [(INSIDE, "eth0")]
    if host.second_nic.exists():
        cables.append((INSIDE, "eth1"))
    if host == JUMP:
        cables.append((OUTSIDE, "out0"))
    for namespace, device in cables:
        succeeds("nsenter", f"--net={namespace}", "ip", "link", "delete", f"{host.name}-{device}")
