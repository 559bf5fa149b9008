"""The haproxy on each node's loopback: its configuration, and changing its servers while it runs."""

from __future__ import annotations

import ipaddress
import os
import re
import socket
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._base import files
from .._base.errors import SlipwayError
from .._base.urls import join
from . import sync_settings

BACKEND = "servers"
OWN_SLOT = "own"
SPARE_SLOTS = 32

# haproxy reserves two descriptors per connection, so maxconn fits a limit of 20,000 with room to spare.
_CONFIG = """\
# Written each time the balancer starts. slipway-sync then fills and frees the slots through the socket.
global
  maxconn 8000
  nbthread 1
  stats socket {socket} mode 600 level admin

defaults
  mode tcp
  option tcpka
  timeout connect 1s
  timeout check 3s
  timeout client 24h
  timeout server 24h
  timeout client-fin 30s
  timeout server-fin 30s
  retries 3
  option redispatch 1

frontend api
  bind 127.0.0.1:{port}
  tcp-request connection reject if {{ nbsrv({backend}) eq 0 }}
  default_backend {backend}

backend {backend}
  balance roundrobin
  option allbackups
  option httpchk
  http-check send meth GET uri /readyz ver HTTP/1.1 hdr Host kubernetes
  http-check expect status 200
  default-server check check-ssl verify required ca-file {ca_file} verifyhost kubernetes
  default-server inter 1s fall 2 rise 2 on-marked-down shutdown-sessions
"""
_SERVER = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<host>[a-z0-9_][a-z0-9_.-]*)):(?P<port>[0-9]{1,5})")


def load_settings(path: str) -> dict[str, Any]:
    return sync_settings.load(path, "port", "ca_file", "servers_file", "config_file", "socket")


def split(server: object) -> tuple[str, int]:
    """Host and port, spelled as haproxy reports them. Nothing else may reach its configuration or its socket."""
    match = _SERVER.fullmatch(server.lower()) if isinstance(server, str) else None
    try:
        if match and 0 < int(match["port"]) < 65536:
            return match["host"] or str(ipaddress.IPv6Address(match["ipv6"])), int(match["port"])
    except ValueError:
        pass
    raise SlipwayError(f"The API server {server!r} is not of the form 192.0.2.1:6443 or [2001:db8::1]:6443.")


def normalise(servers: Iterable[object]) -> list[str]:
    return sorted({join(*split(server)) for server in servers})


def stored_servers(settings: Mapping[str, Any]) -> list[str]:
    path = settings["servers_file"]
    servers = sync_settings.read(path) or []
    if not isinstance(servers, list):
        raise SlipwayError(f"{path} is not a JSON list. {sync_settings.REMEDY}")
    return normalise(servers)


def resolve(server: str) -> list[str]:
    """The addresses of a server, none if its name is unknown. haproxy's socket accepts no names."""
    host, port = split(server)
    try:
        return [join(str(ipaddress.ip_address(host)), port)]
    except ValueError:
        pass
    try:
        return sorted({join(str(entry[4][0]), port) for entry in socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM)})
    except (OSError, UnicodeError):
        return []


def _quoted(path: str) -> str:
    if re.search(r"[\r\n]", path):
        raise SlipwayError(f"The balancer cannot use the path {path!r}: it contains a line break.")
    return '"' + re.sub(r'([\\"$])', r"\\\1", path) + '"'


def render(settings: Mapping[str, Any], servers: Sequence[str]) -> str:
    own = resolve(settings["own"])[:1] if settings.get("own") else []
    others = sorted({address for server in servers for address in resolve(server)} - set(own))
    role = " backup" if own else ""
    slots = [f"{address}{role}" for address in others] + [f"127.0.0.1:1{role} disabled"] * SPARE_SLOTS
    lines = [f"  server {OWN_SLOT} {address}\n" for address in own]
    lines += [f"  server slot{number} {slot}\n" for number, slot in enumerate(slots, 1)]
    paths = {key: _quoted(settings[key]) for key in ("socket", "ca_file")}
    return _CONFIG.format(port=settings["port"], backend=BACKEND, **paths) + "".join(lines)


def prepare(settings_path: str) -> None:
    """Write haproxy's configuration from the settings and the stored servers."""
    settings = load_settings(settings_path)
    servers = stored_servers(settings)
    if not servers and not settings.get("own"):
        raise SlipwayError(f"{settings['servers_file']} lists no API server. {sync_settings.REMEDY}")
    files.make_directory(os.path.dirname(settings["socket"]))
    files.write(settings["config_file"], render(settings, servers), 0o644)


def _ask(settings: Mapping[str, Any], *commands: str) -> str:
    """haproxy's answer, which is empty if it is not running."""
    try:
        with socket.socket(socket.AF_UNIX) as channel:
            channel.settimeout(5)
            channel.connect(settings["socket"])
            channel.sendall(";".join(commands).encode() + b"\n")
            return b"".join(iter(lambda: channel.recv(65536), b"")).decode("utf-8", "replace")
    except (FileNotFoundError, ConnectionError):
        return ""
    except OSError as error:
        raise SlipwayError(f"haproxy does not answer at {settings['socket']}: {error.strerror or error}") from None


def _slots(settings: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """Address and status by slot name. A free slot is in maintenance, and has no address."""
    header, *rows = [line.split(",") for line in _ask(settings, f"show stat {BACKEND} 4 -1").splitlines()] or [[]]
    slots = {}
    for row in (dict(zip(header, cells)) for cells in rows):
        if row.get("status") and "addr" in row:
            status = row["status"].split()[0]
            if status == "UP" and row.get("check_status", "").endswith("INI"):
                status = "UNCHECKED"
            slots[row["svname"]] = ("" if status == "MAINT" else row["addr"], status)
    return slots


def backends(settings: Mapping[str, Any]) -> dict[str, str]:
    """UP, DOWN or (just after a start) UNCHECKED, by "address:port". Empty if haproxy is not running."""
    return {address: status for address, status in _slots(settings).values() if address}


def _fill(settings: Mapping[str, Any], slot: str, address: str) -> None:
    host, port = split(address)
    change = f"set server {BACKEND}/{slot}"
    # Straight out of maintenance a slot counts as healthy. By way of drain it gets no traffic until its checks pass.
    steps = (f"addr {host} port {port}", "state drain", "health down", "state ready")
    answer = _ask(settings, *(f"{change} {step}" for step in steps))
    slots = _slots(settings)
    if slots and slots[slot][0] != address:
        raise SlipwayError(f"haproxy did not accept the API server {address}: {' '.join(answer.split())}")


def set_servers(settings: Mapping[str, Any], servers: Sequence[str]) -> bool:
    """Store the servers and give them to a running haproxy. Returns whether either changed. No servers, no change."""
    listed = normalise(servers)
    if not listed:
        return False
    try:
        changed = stored_servers(settings) != listed
    except SlipwayError:
        changed = True
    if changed:
        files.write_json(settings["servers_file"], listed, files.mode_of(settings["servers_file"]) or 0o644)

    slots = {slot: address for slot, (address, __) in _slots(settings).items()}
    if not slots:
        return changed
    resolved = [resolve(server) for server in listed]
    wanted = {address for addresses in resolved for address in addresses}
    # While a name does not resolve, any slot may be the one that stands for it.
    stale = [slot for slot, address in slots.items() if all(resolved) and address and address not in wanted]
    stale = [slot for slot in stale if slot != OWN_SLOT]
    for slot in stale:
        _ask(settings, f"set server {BACKEND}/{slot} state maint", f"shutdown sessions server {BACKEND}/{slot}")
    free = [slot for slot, address in slots.items() if not address and slot != OWN_SLOT] + stale
    missing = sorted(wanted - set(slots.values()))
    for slot, address in zip(free, missing):
        _fill(settings, slot, address)
    if len(missing) > len(free):
        raise SlipwayError(f"The balancer has no slot left for {', '.join(missing[len(free) :])}. Restart it.")
    return changed or bool(stale or missing)
