"""Finds the cluster's hosts, and their variables, in what Ansible gives a plugin."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._base.errors import SlipwayError
from .._options import k3s_ansible
from .._options.variables import NAMES, READ_ONCE
from .action import plain
from .facts import MOST_VALUES

_GROUP_VARIABLES = ("server_group", "agent_group")
# The template of such a variable may use what only the hosts of that role have.
_READ_BY = {"slipway_server_config": "server", "slipway_agent_config": "agent", **k3s_ansible.READ_BY}


def groups_of(variables: Mapping[str, Any]) -> tuple[str, str]:
    return k3s_ansible.group_names({name: variables[name] for name in _GROUP_VARIABLES if name in variables})


def pattern(variables: Mapping[str, Any]) -> list[str]:
    """The first play's hosts. Group names can be inventory variables, which `hosts` cannot see.

    So the play takes all hosts, and skips those that are not in the cluster. With an empty inventory it takes
    localhost, to report that.
    """
    return ["all" if variables["groups"]["all"] else "localhost"]


def roles(task_vars: Mapping[str, Any]) -> dict[str, str]:
    """The role of every host of the cluster that the play is for, inside the limit or not."""
    groups = task_vars["groups"]
    members = {name: set(hosts) for name, hosts in groups.items()}
    named = {host: groups_of(task_vars["hostvars"][host]) for host in task_vars["ansible_play_hosts_all"]}
    clusters = {pair for host, pair in named.items() if any(host in members.get(name, ()) for name in pair)}
    if len(clusters) > 1:
        servers = ", ".join(sorted(server for server, __ in clusters))
        raise SlipwayError(f"These hosts belong to several clusters ({servers}). Use --limit to take one at a time.")
    if not clusters:
        server, agent = next(iter(named.values()))
        raise SlipwayError(
            k3s_ansible.foreign_inventory_hint(groups)
            or f"No host is in the group `{server}` or `{agent}`. Check -i and --limit, and see examples/."
        )
    server, agent = clusters.pop()
    both = sorted(members.get(server, set()) & members.get(agent, set()))
    if both:
        raise SlipwayError(
            f"{', '.join(both)}: in both `{server}` and `{agent}`. Servers run pods too, so keep only `{server}`."
        )
    return {str(host): role for role, name in (("server", server), ("agent", agent)) for host in groups.get(name, ())}


def untemplated(name: str, task_vars: Mapping[str, Any]) -> dict[str, Any]:
    """The variables of any host in the inventory."""
    return {**task_vars["hostvars"].raw_get(name), "hostvars": task_vars["hostvars"]}


def of_host(
    role: str, source: Mapping[str, Any], templar: Any, *, addons: bool = True
) -> tuple[dict[str, Any], dict[str, str]]:
    """As `variables_of`, with templates evaluated as k3s-ansible's roles would evaluate them on that host."""
    own = templar.copy_with_new_env(available_variables={**k3s_ansible.ROLE_DEFAULTS, **source})
    found, problems = variables_of(source, own.template, addons=addons)
    return found, {name: problem for name, problem in problems.items() if _READ_BY.get(name, role) == role}


def variables_of(
    source: Mapping[str, Any], template: Callable[[Any], Any], *, addons: bool = True
) -> tuple[dict[str, Any], dict[str, str]]:
    """Our variables as plain data, and what is wrong with those that cannot be had."""
    found: dict[str, Any] = {
        str(name): None for name in source if str(name).startswith("slipway_") and name not in NAMES
    }
    problems = {}
    for name in NAMES:
        if name not in source:
            continue
        if name in READ_ONCE and not addons:
            found[name] = None
            continue
        try:
            raw = source[name]
            if _too_large(raw):
                problems[name] = "It holds too many values, or an alias that refers to itself. Make it smaller."
            else:
                found[name] = plain(template(raw))
        except AnsibleError as error:
            # Only this kind of message is sure not to quote the value.
            cause = next(
                (line for line in str(error).split(": ")[::-1] if "undefined" in line or "has no attribute" in line), ""
            )
            remedy = (
                "Ansible has that fact only on a host with the program `ip` and a default route. Install iproute2."
                if "default_ipv" in cause
                else "Correct it, or tag text that holds `{{` with !unsafe."
            )
            problems[name] = f"Its template fails{f' ({cause.splitlines()[0].strip()})' if cause else ''}. {remedy}"
        except (TypeError, ValueError):
            problems[name] = "It has a key that is not text. Quote it."
    return found, problems


def _too_large(value: Any) -> bool:
    pending = [value]
    for __ in range(MOST_VALUES):
        if not pending:
            return False
        item = pending.pop()
        if isinstance(item, (dict, list)):
            pending.extend(item.values() if isinstance(item, dict) else item)
    return True
