"""A node's rules as one nftables table."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence

from .._base.errors import SlipwayError
from .._model.network_policy import EGRESS, INGRESS, TABLE, Allow, Isolated, NodeRules

# Adding it first keeps the deletion from failing where there is no table.
REMOVAL = f"add table inet {TABLE}\ndelete table inet {TABLE}\n"
# A chain that is never empty.
WITNESS = "forward_ingress"
LONGEST_NAME = 200
_FAMILIES = {"ip": "ipv4_addr", "ip6": "ipv6_addr"}
_PROTOCOLS = {"TCP": 6, "UDP": 17, "SCTP": 132}
# The fields of a packet that hold the isolated pod's address, and its peer's.
_OWN, _OTHER = {INGRESS: "daddr", EGRESS: "saddr"}, {INGRESS: "saddr", EGRESS: "daddr"}
_ADDRESSES = re.compile(r"[0-9a-f.:-]*")
# Every packet from the side that began a connection meets the rules, so a connection ends when its right does.
_ANSWERS = (
    "ct direction reply accept",
    "ct state related accept",
    "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept",
)
# IPVS takes a Service's packets at 99, and sends them on as the host's own.
_AFTER_IPVS = 110

Counts = Mapping[str, tuple[int, int]]


def counter_name(isolated: Isolated) -> str:
    name = f"{isolated.direction}/{isolated.pod}"
    plain = re.sub(r"[^a-z0-9/.-]", "_", name)[:LONGEST_NAME]
    return name if name == plain else f"{plain}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:12]}"


def _of_family(addresses: Sequence[str], family: str) -> list[str]:
    if not _ADDRESSES.fullmatch("".join(addresses)):
        raise SlipwayError("The rules hold something else where an address belongs.")
    return [address for address in addresses if (":" in address) == (family == "ip6")]


def _block(head: str, lines: Sequence[str]) -> str:
    return "".join((f"\t{head} {{\n", *(f"\t\t{line}\n" for line in lines), "\t}\n"))


def _listed(items: Sequence[str]) -> str:
    return f"{{ {', '.join(items)} }}"


def _allow_lines(allow: Allow, direction: str, sets: Mapping[str, Sequence[str]]) -> Iterator[str]:
    words = f"meta l4proto {_PROTOCOLS[allow.protocol]} " if allow.protocol else ""
    if allow.first_port:
        words += f"th dport {'-'.join(map(str, sorted({allow.first_port, allow.last_port})))} "
    if not allow.peers:
        yield f"{words}accept"
    for family in _FAMILIES if allow.peers else ():
        if (name := f"peers_{int(allow.peers)}_{family}") in sets:
            yield f"{family} {_OTHER[direction]} @{name} {words}accept"


def _pod_chain(number: int, pod: Isolated) -> str:
    # Kubernetes lets no policy cut a pod off from itself. It gets here when it calls its own Service.
    itself = [
        f"{family} {_OTHER[pod.direction]} {address} accept"
        for family in _FAMILIES
        for address in _of_family(pod.addresses, family)
    ]
    ending = [f"jump {pod.direction}_allowed_{pod.allowed}", f'counter name "{counter_name(pod)}" drop']
    return _block(f"chain pod_{number}", [*itself, *ending])


def _base_chains(bridge: str, ipvs: bool) -> Iterator[str]:
    """An accept ends only its own chain, so a packet between two pods of this node must pass both directions."""

    def chain(hook: str, direction: str, priority: int, first: Sequence[str] = ()) -> str:
        lookups = [f"{family} {_OWN[direction]} vmap @{direction}_{family}" for family in _FAMILIES]
        head = f"type filter hook {hook} priority {priority}; policy accept;"
        return _block(f"chain {hook}_{direction}", [head, *_ANSWERS, *first, *lookups])

    # These name no pod by an address that the rules know.
    link_local = [
        f'iifname "{bridge}" ip6 {field} fe80::/10 counter name "unaddressed" drop' for field in _OWN.values()
    ]
    flooded = f'oifname "{bridge}" meta pkttype {{ broadcast, multicast }} counter name "unaddressed" drop'
    yield _block("counter unaddressed", [])
    yield chain("forward", EGRESS, -2, link_local)
    yield chain("forward", INGRESS, -1, [flooded])
    yield chain("input", EGRESS, _AFTER_IPVS, link_local)
    if ipvs:
        yield chain("output", INGRESS, 0, ["fib saddr type local accept"])


def script(rules: NodeRules, counts: Counts, bridge: str, ipvs: bool = False) -> str:
    """For `nft -f`, which makes it one transaction. The counters begin at `counts`, as packets and bytes."""
    if not rules.isolated:
        return REMOVAL
    parts, sets = [], {}
    for family, kind in _FAMILIES.items():
        for key, addresses in rules.peers.items():
            if members := _of_family(addresses, family):
                name = f"peers_{int(key)}_{family}"
                sets[name] = members
                flags = ["flags interval"] if "-" in "".join(members) else []
                parts.append(_block(f"set {name}", [f"type {kind}", *flags, f"elements = {_listed(members)}"]))
    for name in sorted(set(map(counter_name, rules.isolated))):
        parts.append(_block(f"counter {name}", ["packets {} bytes {}".format(*counts.get(name, (0, 0)))]))
    for direction, number in sorted({(pod.direction, pod.allowed) for pod in rules.isolated}):
        lines = [line for allow in rules.allowed[number] for line in _allow_lines(allow, direction, sets)]
        parts.append(_block(f"chain {direction}_allowed_{number}", lines))
    parts += [_pod_chain(number, pod) for number, pod in enumerate(rules.isolated)]
    for direction in _OWN:
        for family, kind in _FAMILIES.items():
            jumps = [
                f"{address} : goto pod_{number}"
                for number, pod in enumerate(rules.isolated)
                for address in (_of_family(pod.addresses, family) if pod.direction == direction else ())
            ]
            elements = [f"elements = {_listed(jumps)}"] if jumps else []
            parts.append(_block(f"map {direction}_{family}", [f"type {kind} : verdict", *elements]))
    return f"{REMOVAL}table inet {TABLE} {{\n{''.join((*parts, *_base_chains(bridge, ipvs)))}}}\n"
