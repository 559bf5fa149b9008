"""Addresses, ranges, DNS names and URLs."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable
from typing import Any

from . import scalars
from .report import Invalid, shown

_DNS_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
_PORTS = re.compile(r"([0-9]+)(?: *[-:] *([0-9]+))?(?: */ *(tcp|udp))?")
MOST_FIREWALL_PORTS = 200


def _parse_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    bare = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    try:
        return None if "%" in bare else ipaddress.ip_address(bare)
    except ValueError:
        return None


def address(value: Any) -> str:
    text = scalars.text(value)
    parsed = _parse_address(text)
    if parsed is None:
        raise Invalid(f"{shown(text)} is not an IP address.", "Write it as 192.0.2.10, without a mask or a port.")
    if parsed.is_unspecified or parsed.is_multicast:
        raise Invalid(f"{parsed} cannot be the address of a host.", "Give one that other hosts can reach.")
    return str(parsed)


def listen_address(value: Any) -> str:
    text = scalars.text(value)
    parsed = _parse_address(text)
    return str(parsed) if parsed is not None and parsed.is_unspecified else address(text)


def address_range(value: Any) -> str:
    text = scalars.text(value)
    try:
        parsed = ipaddress.ip_network(text if "/" in text and "%" not in text else "", strict=False)
    except ValueError:
        raise Invalid(f"{shown(text)} is not a range of addresses.", "Write it as 10.42.0.0/16.") from None
    return str(parsed)


def of_family(items: Iterable[str], version: int) -> str:
    """The first address or range in IPv4, or in IPv6. Empty if there is none."""
    return next((item for item in items if (":" in item) == (version == 6)), "")


def firewall_ports(value: Any) -> tuple[str, ...]:
    """Each as `80/tcp` or `30000-32767/udp`."""
    written = [item for item in (value if isinstance(value, list) else [value]) if not scalars.is_empty(item)]
    items = [
        part for item in written for part in scalars.comma_separated(str(item) if scalars.is_integer(item) else item)
    ]
    if len(items) > MOST_FIREWALL_PORTS:
        raise Invalid(f"There are more than {MOST_FIREWALL_PORTS} entries.", "Join them into ranges, as 8000-8999/tcp.")
    return tuple(dict.fromkeys(map(_firewall_port, items)))


def _firewall_port(text: str) -> str:
    match = _PORTS.fullmatch(text.lower())
    if not match:
        raise Invalid(f"{shown(text)} is not a port.", "Write it as 80/tcp, 53/udp or 30000-32767/tcp.")
    low, high = scalars.port_range(f"{match[1]}-{match[2] or match[1]}").split("-")
    return f"{low if low == high else f'{low}-{high}'}/{match[3] or 'tcp'}"


def is_dns_name(text: str) -> bool:
    return len(text) <= 253 and all(_DNS_LABEL.fullmatch(label) for label in text.split("."))


def dns_name(value: Any) -> str:
    text = scalars.text(value)
    name = text.lower().removesuffix(".")
    if not is_dns_name(name):
        raise Invalid(f"{shown(text)} is not a DNS name.", "Use letters, digits, hyphens and dots only.")
    return name


def host(value: Any) -> str:
    """An address without brackets, or a DNS name."""
    text = scalars.text(value)
    parsed = _parse_address(text)
    if parsed is not None:
        return str(parsed)
    name = text.lower().removesuffix(".")
    if not is_dns_name(name) or name.rpartition(".")[2].isdigit():
        raise Invalid(
            f"{shown(text)} is neither an IP address nor a DNS name.",
            "Give the address or name alone. A name has only letters, digits, hyphens and dots.",
        )
    return name


def certificate_name(value: Any) -> str:
    text = scalars.text(value)
    return "*." + dns_name(text[2:]) if text.startswith("*.") else host(text)


def endpoint(value: Any) -> tuple[str, int | None]:
    """The host and port in `host`, `host:port`, `[address]:port` or an https URL."""
    text = re.sub(r"(?i)^https://", "", scalars.text(value)).rstrip("/")
    if re.search(r"[/@?#]", text):
        raise Invalid("Only https, a host and a port can be given here.", "Write it as https://192.0.2.10:6443.")
    name, colon, port = text.rpartition(":")
    if colon and _parse_address(text) is None:
        return host(name), scalars.port(port)
    return host(text), None


def server_url(value: Any) -> str:
    name, port = endpoint(value)
    url = f"https://[{name}]" if ":" in name else f"https://{name}"
    if not scalars.text(value).lower().startswith("https://"):
        raise Invalid("The value is not an https URL.", f"Write {url}:{port or 6443}.")
    return f"{url}:{port}" if port else url
