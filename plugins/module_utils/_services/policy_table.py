"""Keeps NetworkPolicy's table in the kernel."""

from __future__ import annotations

import json
import socket
import struct

from .._base import files, process
from .._base.errors import SlipwayError
from .._model.network_policy import TABLE, NodeRules
from .._policy import nftables

LINKS = "/sys/class/net"
IPVS_DEVICE = "kube-ipvs0"
# With these a bridge hands its packets to the rules, whatever the sysctls say.
BRIDGE_SWITCHES = ("nf_call_iptables", "nf_call_ip6tables")
_NETLINK_NETFILTER, _GET_GENERATION, _REQUEST = 12, 0x0A10, 1


def generation() -> bytes:
    """Changes with every change to any nftables table. Asking costs far less than running `nft`."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER) as channel:
        channel.send(struct.pack("=IHHII4x", 20, _GET_GENERATION, _REQUEST, 0, 0))
        # After the two headers and that of the first attribute.
        return channel.recv(4096)[24:28]


def counts() -> nftables.Counts:
    listing = process.run(["nft", "--json", "list", "counters", "table", "inet", TABLE], check=False)
    items = [] if listing.returncode else json.loads(listing.stdout)["nftables"]
    found = (item["counter"] for item in items if "counter" in item)
    return {counter["name"]: (counter["packets"], counter["bytes"]) for counter in found}


def remove() -> None:
    if process.which("nft"):
        process.run(["nft", "--file", "-"], input=nftables.REMOVAL, check=False)


def _is_there() -> bool:
    return "vmap" in process.run(["nft", "list", "chain", "inet", TABLE, nftables.WITNESS], check=False).stdout


class Table:
    def __init__(self, bridge: str) -> None:
        self._bridge = bridge
        self._loaded: tuple[NodeRules, bool] | None = None
        self._generation = b""

    def keep(self, rules: NodeRules) -> bool:
        """Returns whether the table had been taken away."""
        if not rules.isolated:
            if self._loaded != (rules, False):
                remove()
            self._loaded = (rules, False)
            return False
        if not process.which("nft"):
            raise SlipwayError("The program nft is not installed. site.yml installs it.")
        self._filter_bridge()
        wanted, now = (rules, bool(files.mode_of(f"{LINKS}/{IPVS_DEVICE}"))), generation()
        lost = self._loaded == wanted and now != self._generation and not _is_there()
        if lost or self._loaded != wanted:
            self._loaded = None
            process.run(["nft", "--file", "-"], input=nftables.script(rules, counts(), self._bridge, wanted[1]))
        self._loaded, self._generation = wanted, now
        return lost

    def _filter_bridge(self) -> None:
        off = [name for name in BRIDGE_SWITCHES if files.read_text(f"{LINKS}/{self._bridge}/bridge/{name}") == "0\n"]
        for name in off:
            process.run(["ip", "link", "set", "dev", self._bridge, "type", "bridge", name, "1"])
