"""The text of docs/reference/options.md."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from .._options import k3s_ansible, variables
from .._options.option import Option
from .._options.resolve import CONTROLLER_NAMES
from .._options.table import OPTIONS
from .._options.values import TYPES

_PAGE = """\
<!-- Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again. -->
# Options

Options have the names of k3s's `config.yaml`. One that Slipway cannot honour is refused, with the reason,
before any host changes.

```yaml
slipway_config:
  kubelet-arg: [max-pods=200]
slipway_server_config:
  tls-san: [api.example]
slipway_host_config:
  kubelet-arg+: ["eviction-hard=memory.available<250Mi,nodefs.available<5%,imagefs.available<5%"]
```

## Sources

A later source replaces the value of an earlier one. `key+` adds to a list instead, and an empty value restores
the default.

1. The controller's environment, from which only these count: {controller}.
2. `K3S_*` names in `extra_service_envs` or `slipway_env`, then as Ansible variables.
3. The host's `config.yaml`, then the `*.yaml` and `*.yml` files of `config.yaml.d` in name order.
4. k3s-ansible's `token` and `k3s_server_location`, then `*_config_yaml`, then `extra_*_args`.
5. `slipway_config`.
6. `slipway_server_config` or `slipway_agent_config`.
7. `slipway_host_config`.

In `slipway_config` and `K3S_*` names, an option of servers applies to servers alone. In a source that only agents
read, an agent's own `config.yaml` included, it is an error. Of `token-file`, `token` and `cluster-secret`, the one
from the latest source counts, and within a source the first of the three.

## Values

- YAML text keeps its scalars as written. In a mapping YAML has already turned `012345` into 5349 and `no` into
  false, so a token, name or version that is not a string is refused: quote it.
- A single value serves as a list. Items are also split at commas, except in `*-arg` options.
- In `*-arg` options, `name=value` replaces our default and a bare `name` means true. `name+=value` goes after
  our default and `name-=value` before it. Repeats are kept in order.
- Paths are absolute, and on the host. Ranges and `node-ip` take an IPv4 value, and
  [an IPv6 one](../guides/networks.md).
- A socket may leave out `unix://`. `npipe://` is refused.
- A token under 16 characters, or a sample such as `changeme!`, gives a warning, and no agent can join with it alone.
- A variable or file over 1 MiB is refused, as are YAML aliases that expand past that.

## Options of every node

{node}

## Options of agents

{agent}

## Options that all servers share

These must be equal on every server.

{cluster}

## Options of each server

{server}

## Options with one fixed behaviour

The values below are accepted and change nothing. Other values give a warning. Only an `advertise-port` that
differs is refused.

{holds}

## Options with no effect

The run warns and goes on. An empty value, or k3s's default, gives no warning.

{ignored}

## Refused options

Going on without these would do harm, or break what you rely on. An empty value, or k3s's default, is accepted.

{refused}

## Variables

{own}

A `slipway_*` variable that is close to one of these is an error. Any other gives a warning.

## k3s-ansible's variables

Where one of ours means the same, ours wins. If `k3s_version` or `api_endpoint` is set, k3s-ansible's defaults apply
too: `user_kubectl` and `manage_firewall` are true, and the kubeconfig is merged as the context `k3s-ansible` unless
a path is given.

{theirs}

## Variables with no effect

The run warns and goes on. It refuses an `extra_install_envs` that carries options or a version.

{ignored_variables}
"""


def render() -> str:
    effective = {
        scope: _table(
            ("Option", "Type", "Default", "Effect"),
            (_effect_row(option) for option in OPTIONS if (option.status, option.scope) == ("effect", scope)),
        )
        for scope in ("node", "agent", "cluster", "server")
    }
    holding = (
        (_spellings(option), _held(option), option.reason, _prose(option.alternative))
        for option in OPTIONS
        if option.status == "holds"
    )
    own = (_variable_row(name, variable.help) for name, variable in variables.OWN.items())
    ignored_variables = (
        (_code(name), _code(accepted), reason, _prose(alternative))
        for name, (accepted, reason, alternative) in k3s_ansible.IGNORED.items()
    )
    return _PAGE.format(
        controller=", ".join(f"`{name}` (for {'s and '.join(roles)}s)" for name, roles in CONTROLLER_NAMES.items()),
        holds=_table(("Option", "Accepted", "Why", "Otherwise"), holding),
        ignored=_table(("Options", "Why", "Instead"), _declined_rows("ignored")),
        refused=_table(("Options", "Why", "Instead"), _declined_rows("refused")),
        own=_table(("Variable", "Default", "Meaning"), own),
        theirs=_table(("Variable", "Meaning"), ((_code(name), text) for name, text in k3s_ansible.MEANINGS.items())),
        ignored_variables=_table(("Variable", "Accepted", "Why", "Instead"), ignored_variables),
        **effective,
    )


def _effect_row(option: Option) -> tuple[str, ...]:
    kind = ", ".join(map(_code, option.choices)) or TYPES[option.item_type].title
    default = f"{option.default:04o}" if option.type == "mode" else option.default
    notes = (option.help, option.alternative, option.deprecated and f"Deprecated: use {option.deprecated}.")
    return (
        _spellings(option),
        f"list: {kind}" if option.is_list else kind,
        "" if "Unset:" in option.help else _code(default),
        " ".join(filter(None, notes)),
    )


def _variable_row(name: str, meaning: str) -> tuple[str, ...]:
    default = getattr(variables.Variables, name.removeprefix("slipway_"), None)
    return _code(name), "" if "Unset:" in meaning else _code(default), meaning


def _held(option: Option) -> str:
    return ", ".join(map(_code, option.holds)) or "the port of `https-listen-port`"


def _declined_rows(status: str) -> list[tuple[str, ...]]:
    grouped: dict[tuple[str, str], list[str]] = {}
    for option in OPTIONS:
        if option.status == status:
            grouped.setdefault((option.reason, _prose(option.alternative)), []).append(_spellings(option))
    return [(", ".join(names), *why) for why, names in grouped.items()]


def _spellings(option: Option) -> str:
    others = ", ".join(map(_code, filter(None, (*option.aliases, option.environment))))
    return _code(option.name) + (f" ({others})" if others else "")


def _code(value: Any) -> str:
    if isinstance(value, tuple):
        value = ",".join(value)
    return "" if value in (None, "") else f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _prose(message: str) -> str:
    """A message is plain text, in which Markdown would take <data-dir> for a tag."""
    return re.sub(r"[<*]", r"\\\g<0>", message)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))
