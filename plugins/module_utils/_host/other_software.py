"""What other programs have left on a host that could collide with a node."""

from __future__ import annotations

import contextlib
import glob
import os
import socket
import struct
from ipaddress import IPv4Address, ip_network

from .._base import files, paths
from .._base.process import run, which
from .._model.survey import Route, SysctlOverride
from . import iptables_text, kernel

MOST_ROUTES = 2000
SYSCTL_DIRECTORIES = ("/usr/lib/sysctl.d", "/usr/local/lib/sysctl.d", "/run/sysctl.d", "/etc/sysctl.d")


def cni_configurations(directory: str = paths.CNI_CONFIG_DIRECTORY) -> dict[str, bool]:
    """Those of other pod networks, and whether each builds on ours, as Multus and chained plugins do."""
    found = {}
    for path in sorted(glob.glob(f"{glob.escape(directory)}/*")):
        name = os.path.basename(path)
        if name.endswith((".conf", ".conflist", ".json")) and name != os.path.basename(paths.CNI_CONFIG):
            with contextlib.suppress(OSError):
                content = files.read_bytes(path) or b""
                found[name] = b"slipway" in content or b"multus" in content
    return found


def routes(table: str = "/proc/net/route") -> list[Route]:
    """The IPv4 routes, without the default ones."""

    def address(word: str) -> IPv4Address:
        return IPv4Address(struct.pack("=I", int(word, 16)))

    rows = [line.split() for line in (files.read_text(table) or "").splitlines()[1:MOST_ROUTES]]
    return [
        Route(str(ip_network(f"{address(row[1])}/{address(row[7])}", strict=False)), row[0])
        for row in rows
        if int(row[7], 16)
    ]


def default_source() -> str:
    """The address from which the host would call the outside. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe, contextlib.suppress(OSError):
        # The destination by which Ansible finds its fact default_ipv4, so that the two agree.
        probe.connect(("8.8.8.8", 9))
        return str(probe.getsockname()[0])
    return ""


def sysctl_overrides(root: str = "") -> dict[str, SysctlOverride]:
    """What `sysctl --system` sets after it has read Slipway's file."""
    by_name = {
        os.path.basename(path): path
        for directory in SYSCTL_DIRECTORIES
        for path in glob.glob(f"{glob.escape(root)}{directory}/*.conf")
    }
    later = [by_name[name] for name in sorted(by_name) if name > os.path.basename(paths.SYSCTL_FILE)]
    return {
        name: SysctlOverride(value, path)
        for path in (*later, f"{root}/etc/sysctl.conf")
        for name, value in kernel.settings_in(path).items()
    }


def input_catch_all() -> str:
    """The rule or policy of iptables that stops whatever the rules before it have not let in."""
    if not which("iptables"):
        return ""
    rules = run(["iptables", "-w", "10", "-S", "INPUT"], check=False).stdout.splitlines()
    return next((rule for rule in rules if rule == "-P INPUT DROP" or iptables_text.is_catch_all(rule)), "")
