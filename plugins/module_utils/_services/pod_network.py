"""The pod network on one host: the tunnel's device, routes to peers and the CNI configuration."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from ipaddress import IPv6Address, ip_network
from typing import Any, NamedTuple

from .._base import files, paths, process
from .._base.errors import SlipwayError
from .._model.host_settings import BRIDGE, DEVICE, LEAST_IPV6_MTU, TUNNEL_OVERHEAD, WIREGUARD, WIREGUARD_DEVICE
from . import checksum_offload, cni_config, sync_firewall, wireguard
from .sync_peers import Network, Peer

BACKENDS = ("vxlan", "host-gw", WIREGUARD)
# Marks our routes. No routing daemon known to iproute2 uses this number.
PROTOCOL = "117"

# Gateway and device, by the range that they lead to.
Routes = dict[str, tuple[str, str]]


class Family(NamedTuple):
    """The pod network in IPv4 or in IPv6."""

    node_ip: str
    cluster: Network
    own_range: Network
    peers: Sequence[Peer]
    masquerade: bool = True


class Encryption(NamedTuple):
    device: wireguard.Device
    # Each node's public key.
    keys: Mapping[str, str]


class Outcome(NamedTuple):
    routed: list[str]
    changes: list[str]
    problems: list[str]


def mac_for(pod_range: Network) -> str:
    """A locally administered address that every peer can work out for itself."""
    return ":".join(f"{byte:02x}" for byte in b"\x0e\x53" + pod_range.network_address.packed)


def _next_hop(pod_range: Network, version: int) -> str:
    """Stands for the node with this IPv4 range, in the tunnel. Nobody asks for it, since its neighbour entry is set."""
    start = pod_range.network_address
    return str(start if version == 4 else IPv6Address("fe80::53:0:0") + int(start))


def _rows(*argv: str) -> list[list[str]]:
    return [line.split() for line in process.run(argv).stdout.splitlines() if line.strip()]


def _after(words: Sequence[str], key: str) -> str:
    return words[words.index(key) + 1] if key in words[:-1] else ""


def _link(name: str) -> list[str]:
    """The words that describe a device, none if it is absent."""
    return process.run(["ip", "-d", "-o", "link", "show", "dev", name], check=False).stdout.split()


def _addresses(name: str, family: str) -> list[str]:
    return [row[3] for row in _rows("ip", family, "-o", "address", "show", "dev", name, "scope", "global")]


def _routes(versions: Sequence[int]) -> Routes:
    """Ours. Asking for the main table alone fails while that is empty, and asking for IPv6 where it is off."""
    found = {}
    for version in versions:
        argv = ["ip", f"-{version}", "-o", "route", "show", "table", "all", "proto", PROTOCOL]
        for row in map(str.split, process.run(argv, check=version == 4).stdout.splitlines()):
            if row and _after(row, "table") in ("", "main"):
                with contextlib.suppress(ValueError):
                    found[str(ip_network(row[0]))] = (_after(row, "via"), _after(row, "dev"))
    return found


def _batch(program: str, commands: Sequence[str]) -> list[str]:
    """Run every command, so that one bad peer costs only its own route. Returns the complaints."""
    if not commands:
        return []
    result = process.run([program, "-force", "-batch", "-"], input="\n".join(commands) + "\n", check=False)
    if result.returncode == 0:
        return []
    reasons = {line for line in result.stderr.splitlines() if not line.startswith("Command failed")}
    return [f"{program} refused a change to the pod network: {' '.join(sorted(reasons))}"]


def _delete_link(name: str) -> list[str]:
    if not _link(name):
        return []
    process.run(["ip", "link", "delete", "dev", name])
    return [f"removed {name}"]


def _tunnel_source(network: Mapping[str, Any], node_ip: str) -> str:
    """node_ip, unless peers are reached at their external addresses through an interface that lacks it."""
    if not network.get("external"):
        return node_ip
    held = [entry.partition("/")[0] for entry in _addresses(network["interface"], "-6" if ":" in node_ip else "-4")]
    return node_ip if node_ip in held or not held else held[0]


def _ensure_device(network: Mapping[str, Any], families: Sequence[Family], mtu: int) -> list[str]:
    mac = mac_for(families[0].own_range)
    tunnel = {
        "id": str(network.get("vni", 1)),
        "local": _tunnel_source(network, families[0].node_ip),
        "dev": network["interface"],
        "dstport": str(network.get("port", 8472)),
    }
    link, changes = _link(DEVICE), []
    if any(_after(link, key) != value for key, value in {**tunnel, "link/ether": mac, "mtu": str(mtu)}.items()):
        changes += _delete_link(DEVICE)
        # The MAC is given at creation, or udev would race to assign one of its own.
        create = ["ip", "link", "add", DEVICE, "address", mac, "mtu", str(mtu), "type", "vxlan", "nolearning"]
        try:
            process.run([*create, *(word for pair in tunnel.items() for word in pair)])
        except SlipwayError as error:
            raise SlipwayError(
                f"Cannot create {DEVICE} ({error}). The kernel needs its vxlan module, and no other device, such as "
                f"a leftover flannel.1, may use VNI {tunnel['id']} on UDP port {tunnel['dstport']}."
            ) from None
        changes.append(f"created {DEVICE} on {tunnel['dev']} with MTU {mtu}")
        link = _link(DEVICE)
    commands = [command for family in families for command in _address_commands(family.own_range, DEVICE)]
    if "UP" not in link[2].strip("<>").split(","):
        commands.append(f"link set dev {DEVICE} up")
    if commands:
        process.run(["ip", "-batch", "-"], input="\n".join(commands) + "\n")
    return changes + commands


def _address_commands(own_range: Network, device: str) -> list[str]:
    """What the host itself sends into the tunnel comes from the first address of its range."""
    wanted, held = f"{own_range.network_address}/{own_range.max_prefixlen}", _addresses(device, f"-{own_range.version}")
    commands = [f"address delete {address} dev {device}" for address in held if address != wanted]
    if wanted not in held:
        commands.append(f"address add {wanted} dev {device}{' nodad' if own_range.version == 6 else ''}")
    return commands


def _ensure_wireguard(families: Sequence[Family], mtu: int) -> list[str]:
    changes = [] if wireguard.index() else [f"created {WIREGUARD_DEVICE}, which {wireguard.create()} runs"]
    link = _link(WIREGUARD_DEVICE)
    up = "UP" in link[2].strip("<>").split(",") and _after(link, "mtu") == str(mtu)
    commands = [] if up else [f"link set dev {WIREGUARD_DEVICE} mtu {mtu} up"]
    commands += [command for family in families for command in _address_commands(family.own_range, WIREGUARD_DEVICE)]
    if commands:
        process.run(["ip", "-batch", "-"], input="\n".join(commands) + "\n")
    return changes + commands


def _forwarding_commands(peers: Sequence[Peer]) -> list[str]:
    wanted = {(mac_for(peer.pod_range), peer.address) for peer in peers}
    held = {(row[0], _after(row, "dst")) for row in _rows("bridge", "fdb", "show", "dev", DEVICE) if "dst" in row}
    stale = [f"fdb del {mac} dev {DEVICE} dst {address} self" for mac, address in sorted(held - wanted)]
    new = [f"fdb replace {mac} dev {DEVICE} dst {address} self permanent" for mac, address in sorted(wanted - held)]
    return stale + new


def _neighbour_commands(peers: Sequence[Peer], version: int) -> list[str]:
    wanted = {_next_hop(peer.pod_range, version): mac_for(peer.pod_range) for peer in peers}
    rows = _rows("ip", f"-{version}", "neigh", "show", "dev", DEVICE, "nud", "permanent")
    held = {row[0]: _after(row, "lladdr") for row in rows}
    return [f"neigh del {address} dev {DEVICE}" for address in held if address not in wanted] + [
        f"neigh replace {address} lladdr {mac} dev {DEVICE} nud permanent"
        for address, mac in wanted.items()
        if held.get(address) != mac
    ]


def _route_commands(wanted: Routes, versions: Sequence[int]) -> list[str]:
    held = _routes(versions)
    commands = [f"route del {target} proto {PROTOCOL}" for target in held if target not in wanted]
    for target, (gateway, device) in wanted.items():
        if held.get(target) != (gateway, device):
            onlink = " onlink" if device == DEVICE and ":" not in gateway else ""
            via = f" via {gateway}" if gateway else ""
            commands.append(f"route replace {target}{via} dev {device} proto {PROTOCOL}{onlink}")
    return commands


def _mtu(network: Mapping[str, Any], families: Sequence[Family]) -> int:
    interface = network["interface"]
    uplink = _link(interface)
    if not uplink:
        raise SlipwayError(f"The pod network's interface {interface} does not exist. Check flannel-iface and node-ip.")
    overhead = TUNNEL_OVERHEAD.get(network["backend"], 0)
    overhead += 20 if network["backend"] == "vxlan" and ":" in families[0].node_ip else 0
    mtu: int = network.get("mtu") or min(int(_after(uplink, "mtu")), 65535) - overhead
    if len(families) > 1 and mtu < LEAST_IPV6_MTU:
        raise SlipwayError(f"Pods would get an MTU of {mtu}, and IPv6 needs {LEAST_IPV6_MTU}. Raise {interface}'s.")
    return mtu


def _firewall(family: Family, tunnelled: bool) -> list[str]:
    if family.masquerade:
        return sync_firewall.ensure(str(family.cluster))
    # A node would get a pod's packet outside the tunnel and answer inside it, which reverse path filters forbid.
    nodes = sorted({str(ip_network(peer.address)) for peer in family.peers}) if tunnelled else []
    return sync_firewall.ensure(str(family.cluster), only_to=nodes)


def _routed_by_peer(network: Mapping[str, Any], families: Sequence[Family], mtu: int) -> Outcome:
    """vxlan and host-gw. One tunnel carries both families, between the nodes' IPv4 addresses."""
    versions = [family.cluster.version for family in families]
    peers = [peer for family in families for peer in family.peers]
    interface, tunnelled = network["interface"], network["backend"] == "vxlan"

    if tunnelled:
        changes = _ensure_device(network, families, mtu)
        changes += checksum_offload.turn_off(DEVICE) if checksum_offload.is_faulty(interface) else []
        forwarding = _forwarding_commands(families[0].peers)
        commands = [command for version in versions for command in _neighbour_commands(families[0].peers, version)]
        ends = {peer.name: peer.pod_range for peer in families[0].peers}
        peers = [peer for peer in peers if peer.name in ends]
        wanted = {str(peer.pod_range): (_next_hop(ends[peer.name], peer.pod_range.version), DEVICE) for peer in peers}
    else:
        changes, forwarding, commands = _delete_link(DEVICE), [], []
        wanted = {str(peer.pod_range): (peer.address, interface) for peer in peers}
    commands += _route_commands(wanted, versions)
    problems = _batch("bridge", forwarding) + _batch("ip", commands)

    held = _routes(versions) if problems else wanted
    routed = {peer.name for peer in peers}
    for peer in peers:
        if held.get(str(peer.pod_range)) != wanted[str(peer.pod_range)]:
            routed.discard(peer.name)
            hint = "" if tunnelled else f" host-gw needs every node on the subnet of {interface}; vxlan does not."
            problems.append(f"Node {peer.name} at {peer.address} is not routed.{hint}")
    if (forwarding or commands) and not problems:
        changes.append(f"updated routes ({len(routed)} in place)")
    return Outcome(sorted(routed), changes, problems)


def _encrypted(families: Sequence[Family], mtu: int, encryption: Encryption) -> Outcome:
    changes, ends = _ensure_wireguard(families, mtu), {peer.name for peer in families[0].peers}
    peers = [peer for family in families for peer in family.peers if peer.name in ends]
    routed, more, problems = encryption.device.converge(peers, encryption.keys)
    # The whole range, so that a packet for a node without a tunnel is dropped, and never leaves in the clear.
    wanted = {str(family.cluster): ("", WIREGUARD_DEVICE) for family in families}
    commands = _route_commands(wanted, [family.cluster.version for family in families])
    return Outcome(sorted(routed), changes + more + commands, problems + _batch("ip", commands))


def converge(
    network: Mapping[str, Any],
    ipv4: Family,
    ipv6: Family | None = None,
    encryption: Encryption | None = None,
    last_plugin: Mapping[str, Any] | None = None,
) -> Outcome:
    """Change only what differs. A peer that cannot be routed is a problem; a fault of this host is an error."""
    families = [ipv4, ipv6] if ipv6 else [ipv4]
    mtu, tunnelled = _mtu(network, families), network["backend"] in TUNNEL_OVERHEAD
    outcome = _encrypted(families, mtu, encryption) if encryption else _routed_by_peer(network, families, mtu)
    outcome.changes.extend(change for family in families for change in _firewall(family, tunnelled))
    # Last, because this file is what makes the node Ready.
    own_ranges = [family.own_range for family in families]
    if files.write(paths.CNI_CONFIG, cni_config.text(network, own_ranges, mtu, last_plugin)):
        outcome.changes.append(f"wrote {paths.CNI_CONFIG}")
    return outcome


def remove(bridge: bool = False) -> list[str]:
    """Take away what converge made, and the pods' bridge if asked. Returns a line for each change."""
    changes = [f"removed {paths.CNI_CONFIG}"] if files.remove(paths.CNI_CONFIG) else []
    if process.which("ip"):
        commands = _route_commands({}, (4, 6))
        for complaint in _batch("ip", commands):
            raise SlipwayError(complaint)
        if wireguard.index():
            wireguard.stop_userspace()
        changes += (
            commands + _delete_link(DEVICE) + _delete_link(WIREGUARD_DEVICE) + (_delete_link(BRIDGE) if bridge else [])
        )
    return changes + sync_firewall.remove()
