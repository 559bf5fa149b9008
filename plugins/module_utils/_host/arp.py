"""Asks a network whether an address is in use."""

from __future__ import annotations

import contextlib
import socket
import struct
import time

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._model.access_steps import CheckAddressFree

ARP, IPV4, ETHERNET, REQUEST = 0x0806, 0x0800, 1, 1
TRIES, SECONDS = 3, 0.3


def holder(address: str, interface: str) -> str:
    """The hardware address that answers. A ping would not do, as a firewall may drop it."""
    wanted = socket.inet_aton(address)
    with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ARP)) as link:
        link.bind((interface, ARP))
        # From no address, as in RFC 5227, so that nobody's cache changes.
        probe = struct.pack("!HHBBH6s4x6x4s", ETHERNET, IPV4, 6, 4, REQUEST, link.getsockname()[4], wanted)
        link.settimeout(SECONDS)
        for __ in range(TRIES):
            link.sendto(probe, (interface, ARP, 0, 0, b"\xff" * 6))
            deadline = time.monotonic() + SECONDS
            with contextlib.suppress(socket.timeout):
                while time.monotonic() < deadline:
                    if (answer := link.recv(64))[14:18] == wanted:
                        return answer[8:14].hex(":")
    return ""


def insist_on_free(spec: CheckAddressFree, check_mode: bool) -> Outcome:
    if found := holder(spec.address, spec.interface):
        raise SlipwayError(f"{spec.address} is in use, by the device {found}. Choose a free address on that network.")
    return Outcome()
