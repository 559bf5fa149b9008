"""Opens the cluster's ports in a firewall that is already active."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from . import _files
from ._outcome import Outcome
from ._process import run, which


def active(firewalld_running: bool) -> str:
    if firewalld_running:
        return "firewalld"
    enabled = re.search(r"^ENABLED=yes", _files.read_text("/etc/ufw/ufw.conf") or "", re.MULTILINE)
    return "ufw" if enabled and which("ufw") else ""


def open_up(rules: Mapping[str, Any], outcome: Outcome, check_mode: bool) -> None:
    """`ports` are like `6443/tcp`. Everything from `sources` is let in."""
    for present, commands in (_ufw if rules["kind"] == "ufw" else _firewalld)(rules):
        if not present:
            outcome.change(" ".join(commands[0]))
            for command in () if check_mode else commands:
                run(command)


def _ufw(rules: Mapping[str, Any]) -> list[tuple[bool, list[list[str]]]]:
    added = run(["ufw", "show", "added"]).stdout.splitlines()
    commands = [["ufw", "allow", port] for port in rules["ports"]]
    commands += [["ufw", "allow", "from", source] for source in rules["sources"]]
    return [(" ".join(command) in added, [command]) for command in commands]


def _firewalld(rules: Mapping[str, Any]) -> list[tuple[bool, list[list[str]]]]:
    """Each rule goes into the running and the stored set. A reload would drop kube-proxy's rules for a moment."""
    zone = run(["firewall-cmd", f"--get-zone-of-interface={rules['interface']}"], check=False)
    own = [f"--zone={zone.stdout.strip()}"] if zone.returncode == 0 else []
    wanted = [(own, "port", port) for port in rules["ports"]]
    wanted += [(["--zone=trusted"], "source", source) for source in rules["sources"]]
    return [
        (
            run(["firewall-cmd", "--permanent", *where, f"--query-{kind}={value}"], check=False).returncode == 0,
            [["firewall-cmd", *stored, *where, f"--add-{kind}={value}"] for stored in ([], ["--permanent"])],
        )
        for where, kind, value in wanted
    ]
