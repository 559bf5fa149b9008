"""The host's addresses, routes and listening ports. A bare host may have neither `ip` nor `ss`."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
from ipaddress import ip_network

from .._base import files, paths
from .._base.errors import SlipwayError
from .._model.survey import Address
from . import pod_process

_RTM_NEWADDR, _RTM_GETADDR, _DUMP_REQUEST = 20, 22, 0x301
_IFA_ADDRESS, _IFA_LOCAL = 1, 2
# Temporary, duplicate and deprecated IPv6 addresses come and go.
_IFA_FLEETING = 0x01 | 0x08 | 0x20
_LISTENING = {"tcp": "0A", "udp": "07"}


def addresses() -> list[Address]:
    found: list[Address] = []
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as link:
        link.settimeout(10)
        link.send(struct.pack("=IHHII8x", 24, _RTM_GETADDR, _DUMP_REQUEST, 1, 0))
        while True:
            data = link.recv(1 << 16)
            while data:
                length, kind = struct.unpack_from("=IH", data)
                if kind != _RTM_NEWADDR:
                    return found
                with contextlib.suppress(OSError, KeyError):  # a pod's interface can vanish meanwhile
                    found.append(_address(data[16:length]))
                data = data[(length + 3) & ~3 :]


def _address(message: bytes) -> Address:
    family, prefix, flags, scope, index = struct.unpack_from("=BBBBI", message)
    attributes, rest = {}, message[8:]
    while len(rest) >= 4:
        length, kind = struct.unpack_from("=HH", rest)
        attributes[kind], rest = rest[4:length], rest[max(4, (length + 3) & ~3) :]
    packed = attributes.get(_IFA_LOCAL) or attributes[_IFA_ADDRESS]
    interface = socket.if_indextoname(index)
    return Address(
        address=socket.inet_ntop(family, packed),
        prefix=prefix,
        interface=interface,
        is_global=scope == 0,
        fleeting=family == socket.AF_INET6 and bool(flags & _IFA_FLEETING),
        mtu=_number(f"/sys/class/net/{interface}/mtu"),
        accept_ra=_number(f"/proc/sys/net/ipv6/conf/{interface}/accept_ra"),
        forwards_ipv6=bool(_number(f"/proc/sys/net/ipv6/conf/{interface}/forwarding")),
    )


def _number(path: str) -> int:
    return int(files.read_text(path) or 0)


def default_interface() -> str:
    rows = [line.split() for line in (files.read_text("/proc/net/route") or "").splitlines()[1:]]
    defaults = sorted((int(row[6]), row[0]) for row in rows if row[1] == row[7] == "00000000" and row[0] != "*")
    return defaults[0][1] if defaults else ""


def foreign_listeners() -> dict[str, str]:
    """Who holds each port, as in `{"tcp/6443": "nginx"}`. Slipway's own units and pods are left out."""
    ports = {}
    for table in ("tcp", "tcp6", "udp", "udp6"):
        for row in map(str.split, (files.read_text(f"/proc/net/{table}") or "").splitlines()[1:]):
            if row[3] == _LISTENING[table[:3]]:
                ports[f"socket:[{row[9]}]"] = f"{table[:3]}/{int(row[1].rpartition(':')[2], 16)}"
    owners = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            for name in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    port = ports.pop(os.readlink(f"/proc/{pid}/fd/{name}"), None)
                    if port and not _is_ours(pid):
                        owners[port] = f"{(files.read_text(f'/proc/{pid}/comm') or '').strip()} (pid {pid})"
    # A tunnel's port belongs to no process.
    return {**{port: "the kernel" for port in ports.values() if port.startswith("udp")}, **owners}


def _is_ours(pid: str) -> bool:
    return "/slipway-" in (files.read_text(f"/proc/{pid}/cgroup") or "") or bool(pod_process.mark_of(pid))


def pod_ranges(path: str = paths.CNI_CONFIG) -> list[str]:
    """What the built-in pod network gives addresses from. None, if the file is damaged or the operator's own."""
    try:
        ranges = files.read_json(path, {})["plugins"][0]["ipam"]["ranges"]
        return [str(ip_network(entries[0]["subnet"])) for entries in ranges]
    except (SlipwayError, LookupError, TypeError, ValueError):
        return []
