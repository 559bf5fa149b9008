"""The pod network's two iptables chains."""

from __future__ import annotations

from . import _process

# Table, built-in chain, our chain. The jumps go last, so that kube-proxy and network policies decide first.
CHAINS = (("nat", "POSTROUTING", "SLIPWAY-POSTROUTING"), ("filter", "FORWARD", "SLIPWAY-FORWARD"))
_WAIT = ("-w", "10")


def _rules(cluster: str) -> dict[str, list[str]]:
    """By table, spelled as `iptables -S` prints them."""
    return {
        "nat": [
            f"-s {cluster} -d {cluster} -j RETURN",
            f"-s {cluster} -d 224.0.0.0/4 -j RETURN",
            f"-s {cluster} -j MASQUERADE --random-fully",
        ],
        "filter": [f"-s {cluster} -j ACCEPT", f"-d {cluster} -j ACCEPT"],
    }


def _query(table: str, *arguments: str) -> list[str] | None:
    """What iptables prints, or None if there is no such chain or rule."""
    result = _process.run(["iptables", *_WAIT, "-t", table, *arguments], check=False)
    return result.stdout.splitlines() if result.returncode == 0 else None


def _change(table: str, *arguments: str) -> None:
    _process.run(["iptables", *_WAIT, "-t", table, *arguments])


def ensure(cluster: str) -> list[str]:
    """Masquerade and forward pod traffic. Returns a line for each change."""
    changes = []
    for table, parent, chain in CHAINS:
        rules = [f"-A {chain} {rule}" for rule in _rules(cluster)[table]]
        if _query(table, "-S", chain) != [f"-N {chain}", *rules]:
            # Declaring the chain empties it within the same transaction, so no packet meets half of the rules.
            script = "\n".join([f"*{table}", f":{chain} - [0:0]", *rules, "COMMIT", ""])
            _process.run(["iptables-restore", *_WAIT, "--noflush"], input=script)
            changes.append(f"wrote chain {chain}")
        if _query(table, "-C", parent, "-j", chain) is None:
            _change(table, "-A", parent, "-j", chain)
            changes.append(f"linked {chain} from {parent}")
    return changes


def remove() -> list[str]:
    if not _process.which("iptables"):
        return []
    changes = []
    for table, parent, chain in CHAINS:
        if _query(table, "-S", chain) is None:
            continue
        while _query(table, "-C", parent, "-j", chain) is not None:
            _change(table, "-D", parent, "-j", chain)
        _change(table, "-F", chain)
        _change(table, "-X", chain)
        changes.append(f"removed chain {chain}")
    return changes
