"""The pod network's two iptables chains, in each address family."""

from __future__ import annotations

from collections.abc import Sequence

from .._base import process
from .._host import iptables_text

# Table, built-in chain, our chain. The jumps go last, so that kube-proxy and network policies decide first.
CHAINS = (("nat", "POSTROUTING", "SLIPWAY-POSTROUTING"), ("filter", "FORWARD", "SLIPWAY-FORWARD"))
_WAIT = ("-w", "10")


def _rules(cluster: str, only_to: Sequence[str] | None) -> dict[str, list[str]]:
    """By table, spelled as `iptables -S` prints them."""
    multicast = "ff00::/8" if ":" in cluster else "224.0.0.0/4"
    destinations = [""] if only_to is None else [f" -d {destination}" for destination in only_to]
    return {
        "nat": [
            f"-s {cluster} -d {cluster} -j RETURN",
            f"-s {cluster} -d {multicast} -j RETURN",
            *(f"-s {cluster}{destination} -j MASQUERADE --random-fully" for destination in destinations),
        ],
        "filter": [f"-s {cluster} -j ACCEPT", f"-d {cluster} -j ACCEPT"],
    }


def _query(program: str, table: str, *arguments: str) -> list[str] | None:
    """What iptables prints, or None if there is no such chain or rule."""
    result = process.run([program, *_WAIT, "-t", table, *arguments], check=False)
    return result.stdout.splitlines() if result.returncode == 0 else None


def _change(program: str, table: str, *arguments: str) -> None:
    process.run([program, *_WAIT, "-t", table, *arguments])


def ensure(cluster: str, only_to: Sequence[str] | None = None) -> list[str]:
    """Forward pod traffic, and masquerade all that leaves or `only_to` some ranges. Returns a line for each change."""
    program, changes = "ip6tables" if ":" in cluster else "iptables", []
    for table, parent, chain in CHAINS:
        rules = [f"-A {chain} {rule}" for rule in _rules(cluster, only_to)[table]]
        if _query(program, table, "-S", chain) != [f"-N {chain}", *rules]:
            # Declaring the chain empties it within the same transaction, so no packet meets half of the rules.
            script = "\n".join([f"*{table}", f":{chain} - [0:0]", *rules, "COMMIT", ""])
            process.run([f"{program}-restore", *_WAIT, "--noflush"], input=script)
            changes.append(f"wrote {program} chain {chain}")
        if _link(program, table, parent, chain):
            changes.append(f"linked {program} chain {chain} from {parent}")
    return changes


def _link(program: str, table: str, parent: str, chain: str) -> bool:
    """The jump goes last, or just before a rule that no packet gets past."""
    rules = [rule for rule in _query(program, table, "-S", parent) or () if rule.startswith("-A ")]
    end = next((place for place, rule in enumerate(rules) if iptables_text.is_catch_all(rule)), len(rules))
    jump = f"-A {parent} -j {chain}"
    if jump in rules[:end]:
        return False
    if jump in rules:
        _change(program, table, "-D", parent, "-j", chain)
    _change(program, table, *(("-I", parent, str(end + 1)) if end < len(rules) else ("-A", parent)), "-j", chain)
    return True


def remove() -> list[str]:
    changes = []
    for program in filter(process.which, ("iptables", "ip6tables")):
        for table, parent, chain in CHAINS:
            if _query(program, table, "-S", chain) is None:
                continue
            while _query(program, table, "-C", parent, "-j", chain) is not None:
                _change(program, table, "-D", parent, "-j", chain)
            _change(program, table, "-F", chain)
            _change(program, table, "-X", chain)
            changes.append(f"removed {program} chain {chain}")
    return changes
