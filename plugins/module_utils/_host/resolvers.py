"""Where a host lists its name servers."""

from __future__ import annotations

# Its own list, and then where systemd-resolved, NetworkManager and dnsmasq keep the servers behind their stubs.
FILES = (
    "/etc/resolv.conf",
    "/run/systemd/resolve/resolv.conf",
    "/run/NetworkManager/no-stub-resolv.conf",
    "/run/dnsmasq/resolv.conf",
)


def nameservers(text: str) -> list[str]:
    return [row[1] for row in map(str.split, text.splitlines()) if len(row) > 1 and row[0] == "nameserver"]
