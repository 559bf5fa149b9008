"""Opens the cluster's ports in a firewall that is already active."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base import files
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.process import run, which
from .._model.component import File
from . import managed_files

if TYPE_CHECKING:
    # Every survey imports this module, and would pay for defining them.
    from .._model.host_steps import Firewall

UFW_RULES = ("/etc/ufw/user.rules", "/etc/ufw/user6.rules")
ZONES = "/etc/firewalld/zones"
POLICY = "slipway-pods"
POLICY_FILE = f"/etc/firewalld/policies/{POLICY}.xml"

# For ufw, the words after `ufw`. For firewalld, a zone, `port` or `source`, and a value.
Rule = list[str]


def active(firewalld_running: bool) -> str:
    if firewalld_running:
        return "firewalld"
    enabled = re.search(r"^ENABLED=yes", files.read_text("/etc/ufw/ufw.conf") or "", re.MULTILINE)
    return "ufw" if enabled and which("ufw") else ""


def zone_of(interface: str) -> str:
    found = run(["firewall-cmd", f"--get-zone-of-interface={interface}"], check=False)
    return (found if found.returncode == 0 else run(["firewall-cmd", "--get-default-zone"])).stdout.strip()


class _Ufw:
    def port_rules(self, ports: Sequence[str], interfaces: Sequence[str]) -> list[Rule]:
        return [["allow", port.replace("-", ":")] for port in ports]

    def range_rules(self, sources: Sequence[str], pods: Sequence[str]) -> list[Rule]:
        forwarded = [["route", "allow", direction, cidr] for cidr in pods for direction in ("from", "to")]
        return [["allow", "from", source] for source in sources] + forwarded

    def missing(self, rules: Sequence[Rule]) -> list[Rule]:
        added = [line.partition(" comment ")[0].split() for line in run(["ufw", "show", "added"]).stdout.splitlines()]
        return [rule for rule in rules if ["ufw", *rule] not in added]

    def commands(self, rule: Rule, add: bool) -> list[list[str]]:
        return [["ufw", *([] if add else ["delete"]), *rule]]

    def files(self, rules: Sequence[Rule]) -> list[str]:
        return list(UFW_RULES)


class _Firewalld:
    def port_rules(self, ports: Sequence[str], interfaces: Sequence[str]) -> list[Rule]:
        zones = sorted(set(map(zone_of, interfaces))) if ports else []
        return [[zone, "port", port] for zone in zones for port in ports]

    def range_rules(self, sources: Sequence[str], pods: Sequence[str]) -> list[Rule]:
        return [["trusted", "source", source] for source in sources]

    def missing(self, rules: Sequence[Rule]) -> list[Rule]:
        return [rule for rule in rules if run(self._command(rule, "query", "--permanent"), check=False).returncode]

    def commands(self, rule: Rule, add: bool) -> list[list[str]]:
        """Changes both the running and the permanent rules. A reload would drop rules that others have not saved."""
        return [self._command(rule, "add" if add else "remove", *stored) for stored in ([], ["--permanent"])]

    def _command(self, rule: Rule, verb: str, *options: str) -> list[str]:
        zone, kind, value = rule
        return ["firewall-cmd", *options, f"--zone={zone}", f"--{verb}-{kind}={value}"]

    def files(self, rules: Sequence[Rule]) -> list[str]:
        return sorted({f"{ZONES}/{zone}.xml" for zone, __, __ in rules})


def _forward_to(pods: Sequence[str], outcome: Outcome, check_mode: bool) -> None:
    """With no tunnel, a node calls another's pods from its own address, which no zone of firewalld would forward."""
    rules = "".join(
        f'  <rule family="ipv{6 if ":" in cidr else 4}"><destination address="{cidr}"/><accept/></rule>\n'
        for cidr in pods
    )
    zones = '  <ingress-zone name="ANY"/>\n  <egress-zone name="ANY"/>\n'
    policy = File(POLICY_FILE, f'<policy target="CONTINUE">\n{zones}{rules}</policy>\n', 0o644)
    managed_files.put(policy, outcome, check_mode)
    running = run(["firewall-cmd", f"--policy={POLICY}", "--list-rich-rules"], check=False).stdout
    if set(re.findall(r'address="(.*?)"', running)) != set(pods):
        # A policy cannot be added in any other way.
        outcome.change("firewall-cmd --reload")
        if not check_mode:
            run(["firewall-cmd", "--reload"])


def open_up(spec: Firewall, outcome: Outcome, check_mode: bool) -> list[str]:
    """Returns the files in which the firewall stores the rules.

    An extra port is closed once it is no longer asked for, but only if it was opened here.
    """
    kind = spec.kind
    firewall = _Ufw() if kind == "ufw" else _Firewalld()
    extra = firewall.port_rules(spec.extra_ports, spec.extra_interfaces)
    wanted = firewall.port_rules(spec.ports, spec.interfaces)
    wanted += firewall.range_rules(spec.sources, spec.pods) + [rule for rule in extra if rule not in wanted]

    def change(rules: Sequence[Rule], add: bool) -> None:
        for commands in (firewall.commands(rule, add) for rule in rules):
            outcome.change(" ".join(commands[0]))
            for command in () if check_mode else commands:
                try:
                    run(command)
                except SlipwayError as error:
                    raise SlipwayError(f"`{' '.join(command)}` was refused. {error}") from None

    opened = files.read_whole_json(spec.opened_file, {}).get(kind, [])
    # Closing comes first: firewalld closes every port of a range, also one that another rule had opened.
    change([rule for rule in opened if rule not in wanted], add=False)
    missing = firewall.missing(wanted)
    ours = [rule for rule in extra if rule in opened or rule in missing]
    if ours != opened and not check_mode:
        files.write_json(spec.opened_file, {kind: ours})
    change(missing, add=True)
    if kind == "ufw" or not spec.host_routes:
        return firewall.files(wanted)
    _forward_to(spec.pods, outcome, check_mode)
    return [*firewall.files(wanted), POLICY_FILE]
