"""The WireGuard device, its key and its peers."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._base import files, process, systemd, urls
from .._base.errors import SlipwayError
from .._base.waiting import wait_for
from .._model.host_settings import WIREGUARD_DEVICE as DEVICE
from .sync_peers import Peer

# A unit of its own, so that the device outlives a restart of slipway-sync.
USERSPACE_UNIT = "slipway-wireguard.service"
TUN = "/dev/net/tun"
KEEPALIVE_SECONDS = 25
_KEY = re.compile(r"[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=")


class Tunnel(NamedTuple):
    node: str
    endpoint: str
    ranges: frozenset[str]


def is_key(text: str) -> bool:
    return bool(_KEY.fullmatch(text))


def public_key(key_file: str) -> str:
    """Makes the private key if the node has none."""
    private = (files.read_text(key_file) or "").strip()
    if not is_key(private):
        private = process.run(["wg", "genkey"]).stdout.strip()
        files.write(key_file, f"{private}\n")
    return process.run(["wg", "pubkey"], input=private).stdout.strip()


def index() -> str:
    """Changes when the device is made anew. Empty if there is none."""
    return files.read_text(f"/sys/class/net/{DEVICE}/ifindex") or ""


def create() -> str:
    """Returns what runs the device."""
    refusal = process.run(["ip", "link", "add", DEVICE, "type", "wireguard"], check=False)
    if refusal.returncode == 0:
        return "the kernel"
    program = process.which("wireguard-go")
    if not program:
        raise SlipwayError(
            f"Cannot create {DEVICE} ({refusal.stderr.strip()}). Install the module wireguard, or wireguard-go."
        )
    stop_userspace()
    if not os.path.exists(TUN):
        # A host that is itself a container has no udev to make it.
        files.make_directory(os.path.dirname(TUN))
        os.mknod(TUN, stat.S_IFCHR | 0o600, os.makedev(10, 200))
    unit = [f"--unit={USERSPACE_UNIT}", "--collect", "--description=Slipway: WireGuard in user space"]
    process.run(["systemd-run", *unit, program, "--foreground", DEVICE])

    def problem() -> str:
        ready = index() and os.path.exists(f"/run/wireguard/{DEVICE}.sock")
        return "" if ready else f"it has not. See `journalctl -u {USERSPACE_UNIT}`"

    wait_for(f"wireguard-go to make {DEVICE}", problem, 10, 0.05)
    return "wireguard-go"


def stop_userspace() -> None:
    if systemd.unit(USERSPACE_UNIT).active:
        systemd.stop(USERSPACE_UNIT)


def choose(
    peers: Sequence[Peer], keys: Mapping[str, str], own_key: str, port: int, held: Mapping[str, frozenset[str]]
) -> tuple[dict[str, Tunnel], list[str]]:
    """By key, with the peers in the order of age. A node that names another's key cannot take its place."""
    tunnels: dict[str, Tunnel] = {}
    for peer in peers:
        tunnel = tunnels.get(peer.name, Tunnel(peer.name, urls.join(peer.address, port), frozenset()))
        tunnels[peer.name] = tunnel._replace(ranges=tunnel.ranges | {str(peer.pod_range)})
    chosen: dict[str, Tunnel] = {}
    problems = []
    for tunnel in sorted(tunnels.values(), key=lambda each: each.ranges.isdisjoint(held.get(keys[each.node], ()))):
        key = keys[tunnel.node]
        if key == own_key or key in chosen:
            rival = chosen[key].node if key in chosen else "this node"
            problems.append(f"Node {tunnel.node} is not routed: it names the WireGuard key of {rival}.")
        elif is_key(key):
            chosen[key] = tunnel
        elif key:
            problems.append(f"Node {tunnel.node} is not routed: its WireGuard key is not valid.")
    return chosen, problems


class Device:
    def __init__(self, key_file: str, port: int) -> None:
        self._key_file, self._port = key_file, port
        self._given: Mapping[str, Tunnel] = {}

    def converge(self, peers: Sequence[Peer], keys: Mapping[str, str]) -> tuple[list[str], list[str], list[str]]:
        """Returns the nodes that have a tunnel, the changes and the problems."""
        own = public_key(self._key_file)
        first, *rows = (line.split("\t") for line in process.run(["wg", "show", DEVICE, "dump"]).stdout.splitlines())
        held = {row[0]: frozenset(row[3].split(",")) for row in rows}
        tunnels, problems = choose(peers, keys, own, self._port, held)
        # WireGuard follows a peer to where its packets come from, so an endpoint is set only when the Node's changes.
        wanted = {key: tunnel.ranges for key, tunnel in tunnels.items()}
        changed = (first[1:3], held, self._given) != ([own, str(self._port)], wanted, tunnels)
        if changed:
            process.run(["wg", "syncconf", DEVICE, "/dev/stdin"], input=self._configuration(tunnels))
            self._given = tunnels
        return [each.node for each in tunnels.values()], [f"set {len(tunnels)} WireGuard peers"] * changed, problems

    def _configuration(self, tunnels: Mapping[str, Tunnel]) -> str:
        private = (files.read_text(self._key_file) or "").strip()
        lines = ["[Interface]", f"PrivateKey = {private}", f"ListenPort = {self._port}"]
        for key, tunnel in tunnels.items():
            lines += ["[Peer]", f"PublicKey = {key}", f"Endpoint = {tunnel.endpoint}"]
            lines += [f"AllowedIPs = {', '.join(sorted(tunnel.ranges))}", f"PersistentKeepalive = {KEEPALIVE_SECONDS}"]
        return "\n".join(lines) + "\n"
