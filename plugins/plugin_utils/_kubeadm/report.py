"""What `adopt --check` prints."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml

from ...module_utils._base.args import masked_line
from .._options.table import BY_NAME

HEADING = "# The variables that reproduce this cluster. Merge them into your inventory."
PATCH_HEADING = "# Save this as patches/kubeletconfiguration.yaml beside the inventory, for {hosts}."


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    """Ansible would take it for a template."""
    templated = any(mark in text for mark in ("{{", "{%", "{#"))
    return dumper.represent_scalar("!unsafe", text, style="'") if templated else dumper.represent_str(text)


_Dumper.add_representer(str, _text)


def dumped(document: Any) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=1000).rstrip()


def _without_secrets(option: str, value: Any) -> Any:
    return [masked_line([f"--{item}"])[2:] for item in value] if option.endswith("-arg") else value


def inventory(variables: Mapping[str, Any], options: Mapping[str, Mapping[str, Any]], servers: Sequence[str]) -> str:
    """`options` are by host. Each goes into the widest variable whose hosts all have the same value."""
    shared: dict[str, dict[str, Any]] = {}
    own: dict[str, dict[str, Any]] = {}
    groups = {
        "slipway_config": list(options),
        "slipway_server_config": list(servers),
        "slipway_agent_config": [host for host in options if host not in servers],
    }
    for host, found in options.items():
        for option, value in found.items():
            fitting = (
                variable
                for variable, hosts in groups.items()
                if host in hosts
                and all(options[other].get(option) == value for other in hosts)
                and (variable != "slipway_config" or BY_NAME[option].applies_to("agent"))
                and option not in ("node-name", "node-ip", "advertise-address")
            )
            variable = next(fitting, "")
            place = shared.setdefault(variable, {}) if variable else own.setdefault(host, {})
            place[option] = _without_secrets(option, value)
    hosts = {"hosts": {host: {"slipway_host_config": found} for host, found in own.items()}} if own else {}
    return "\n".join([HEADING, dumped({"all": {"vars": {**variables, **shared}, **hosts}})])


def listing(heading: str, lines: Iterable[str]) -> list[str]:
    items = [f"- {line}" for line in lines]
    return ["\n".join([heading, *items])] if items else []
