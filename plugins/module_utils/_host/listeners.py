"""The ports that a LoadBalancer Service would take from the host's own programs."""

from __future__ import annotations

import contextlib
import socket
import struct
from collections.abc import Collection, Iterable, Iterator
from ipaddress import IPv6Address, ip_address

from .._base import process
from .._model.packaged import port_name

TABLES = "/proc/net"
_LISTENING = {"tcp": "0A", "udp": "07"}


def ports(addresses: Collection[str]) -> set[str]:
    """Those with a listener on one of these addresses, or on every address."""
    found = set()
    for protocol, host, number in (*_tcp_and_udp(), *_sctp()):
        address = ip_address(host)
        address = (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
        if address.is_unspecified or str(address) in addresses:
            found.add(port_name(number, protocol))
    return found


def _rows(table: str) -> Iterator[list[str]]:
    """A kernel without IPv6 or SCTP lacks their tables."""
    with contextlib.suppress(FileNotFoundError), open(f"{TABLES}/{table}", encoding="ascii") as lines:
        lines.readline()
        yield from map(str.split, lines)


def _tcp_and_udp() -> Iterator[tuple[str, str, int]]:
    for table in ("tcp", "tcp6", "udp", "udp6"):
        for row in _rows(table):
            if row[3] == _LISTENING[table[:3]]:
                host, port = row[1].split(":")
                # The kernel prints an address as words of four bytes, in the machine's order.
                packed = b"".join(struct.pack("=I", int(host[at : at + 8], 16)) for at in range(0, len(host), 8))
                family = socket.AF_INET6 if table.endswith("6") else socket.AF_INET
                yield table[:3].upper(), socket.inet_ntop(family, packed), int(port, 16)
            elif table.startswith("tcp"):
                # Listeners come first, and a busy host has very many connections.
                break


def _sctp() -> Iterable[tuple[str, str, int]]:
    return [("SCTP", host, int(row[5])) for row in _rows("sctp/eps") for host in row[8:]]


def ssh_ports() -> set[str]:
    """As configured, so that they also count while sshd is restarting."""
    settings = process.run(["sshd", "-T"], check=False).stdout if process.which("sshd") else ""
    addresses = (line.split()[1] for line in settings.splitlines() if line.startswith("listenaddress "))
    return {port_name(int(address.rpartition(":")[2])) for address in addresses}
