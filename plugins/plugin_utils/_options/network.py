"""Addresses, ranges, DNS names and URLs."""

from __future__ import annotations

import ipaddress
import re
from typing import Any

from . import scalars
from .report import Invalid, shown

_DNS_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
_IPV4_ONLY = "Nodes, pods and Services use IPv4 only."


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


def ipv4(value: Any) -> str:
    text = address(value)
    if ":" in text:
        raise Invalid(f"{text} is an IPv6 address. {_IPV4_ONLY}", "Give an IPv4 address alone.")
    return text


def listen_address(value: Any) -> str:
    return "0.0.0.0" if scalars.text(value) == "0.0.0.0" else ipv4(value)


def address_range(value: Any) -> str:
    text = scalars.text(value)
    try:
        parsed = ipaddress.ip_network(text if "/" in text else "", strict=False)
    except ValueError:
        raise Invalid(f"{shown(text)} is not a range of addresses.", "Write it as 10.42.0.0/16.") from None
    if parsed.version == 6:
        raise Invalid(f"{parsed} is an IPv6 range. {_IPV4_ONLY}", "Give one IPv4 range alone.")
    return str(parsed)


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
