"""Reads `slipway_api_vip`."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import layers, scalars
from ..report import Invalid, shown

VARIABLE = "slipway_api_vip"


@dataclass(frozen=True)
class Vip:
    # Empty if there is none.
    address: str = ""
    interface: str = ""
    router_id: int = 0


def _address(value: Any) -> str:
    try:
        address = ipaddress.ip_address(scalars.text(value))
    except ValueError:
        raise Invalid(
            f"{shown(value)} is not an address.", "Write one without a prefix or port, as 192.0.2.10."
        ) from None
    if address.version != 4 or address.is_multicast or address.is_loopback or address.is_unspecified:
        raise Invalid(f"{address} is not an IPv4 address that a server could have.", "Use a free one of their network.")
    return str(address)


_READERS: dict[str, Callable[[Any], Any]] = {
    "address": _address,
    "interface": lambda value: scalars.matching(value, r"\w[\w.-]{0,14}", "an interface's name", "Write it as eth1."),
    "router_id": lambda value: scalars.number(value, 1, 255),
}


def read(value: Any) -> Vip:
    is_mapping = isinstance(value, dict) or (isinstance(value, str) and ": " in value)
    fields = layers.fields(layers.joined(value, VARIABLE), _READERS) if is_mapping else {"address": _address(value)}
    if "address" not in fields:
        raise Invalid("It has no address.", "Write it as {address: 192.0.2.10}.")
    # So two clusters on one network differ in it by themselves.
    return Vip(**{"router_id": int(fields["address"].rpartition(".")[2]) or 255, **fields})
