"""Opens a host's inner ports to each of the cluster's nodes, in ufw or firewalld. Our rules carry a mark."""

from __future__ import annotations

import contextlib
import fcntl
import re
from collections.abc import Iterable, Iterator, Sequence
from ipaddress import ip_address

from .._base import files, paths, systemd
from .._base.paths import Layout
from .._base.process import run
from .._model import stored
from .._model.host_steps import InnerPorts
from . import firewall

UFW_MARK = "slipway-node"
# A rich rule has no comment. With any priority above 0 it comes after the operator's own rules.
FIREWALLD_MARK = 'priority="117"'


def open_to(layout: Layout, nodes: Iterable[str] | None, check_mode: bool = False) -> list[str]:
    """Opens them to the servers and to `nodes`, and closes them to all others. With None, nothing is closed."""
    with _lock():
        settings = stored.read_whole(InnerPorts, layout.inner_ports)
        if not settings:
            return []
        return _converge(settings, callers([*settings.servers, *(nodes or ())]), nodes is not None, check_mode)


def close(layout: Layout) -> None:
    if settings := stored.read_whole(InnerPorts, layout.inner_ports):
        _converge(settings, [], closing=True, check_mode=False)


def callers(addresses: Iterable[str]) -> list[str]:
    """A node writes its own addresses, so only what is one plain address gets into a rule."""
    found = set()
    for text in addresses:
        with contextlib.suppress(ValueError):
            if "%" not in text and not ip_address(text).is_unspecified:
                found.add(str(ip_address(text)))
    return sorted(found)


@contextlib.contextmanager
def _lock() -> Iterator[None]:
    """A run and slipway-sync both change these rules."""
    files.make_directory(paths.RUN)
    with open(f"{paths.RUN}/firewall.lock", "w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def _converge(settings: InnerPorts, addresses: Sequence[str], closing: bool, check_mode: bool) -> list[str]:
    if firewall.active(systemd.unit("firewalld.service").active) != settings.kind:
        return []
    commands = (_ufw if settings.kind == "ufw" else _firewalld)(settings, addresses, closing)
    for command in () if check_mode else commands:
        run(command)
    return [" ".join(command) for command in commands]


def _ufw(settings: InnerPorts, addresses: Sequence[str], closing: bool) -> list[list[str]]:
    numbers: dict[str, list[str]] = {}
    for number, protocol in sorted((int(port.partition("/")[0]), port.partition("/")[2]) for port in settings.ports):
        numbers.setdefault(protocol, []).append(str(number))
    wanted = {
        f"allow from {address} to any port {','.join(ports)} proto {protocol}"
        for address in addresses
        for protocol, ports in numbers.items()
    }
    # Only the newest ufw knows VRRP. Servers have all of each other's keys in any case.
    wanted.update(f"allow from {address}" for address in settings.vrrp if addresses)
    held = set(re.findall(rf"^ufw (.*) comment '{UFW_MARK}'$", run(["ufw", "show", "added"]).stdout, re.MULTILINE))
    opening = [["ufw", *rule.split(), "comment", UFW_MARK] for rule in sorted(wanted - held)]
    return opening + [["ufw", "delete", *rule.split()] for rule in sorted(held - wanted) if closing]


def _firewalld(settings: InnerPorts, addresses: Sequence[str], closing: bool) -> list[list[str]]:
    wanted = {
        f'rule {FIREWALLD_MARK} family="ipv{ip_address(address).version}" source address="{address}" '
        f'port port="{number}" protocol="{protocol}" accept'
        for address in addresses
        for number, protocol in (port.split("/") for port in settings.ports)
    }
    wanted.update(
        f'rule {FIREWALLD_MARK} family="ipv4" source address="{address}" protocol value="vrrp" accept'
        for address in settings.vrrp
        if addresses
    )
    commands = []
    for zone in sorted(set(map(firewall.zone_of, settings.interfaces))):
        for command in (["firewall-cmd", f"--zone={zone}"], ["firewall-cmd", "--permanent", f"--zone={zone}"]):
            listed = run([*command, "--list-rich-rules"]).stdout.splitlines()
            held = {rule.strip() for rule in listed if FIREWALLD_MARK in rule}
            for verb, rules in (("add", wanted - held), ("remove", held - wanted if closing else set())):
                if rules:
                    commands.append([*command, *(f"--{verb}-rich-rule={rule}" for rule in sorted(rules))])
    return commands
