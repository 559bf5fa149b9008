"""Tells whether the variables that Slipway reads need Ansible's facts, which cost a call to every host.

The templates' text decides. Trying them without facts would not do: `default` hides that one is missing.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

MOST_VALUES = 200_000
_WORD = re.compile(r"[A-Za-z_]\w*")
# Ansible's own variables, and those of connections, which a template may name even where they are not set.
_NO_FACT = re.compile(
    r"ansible_(host|port|user|password|connection|timeout|managed|version|limit|forks|verbosity|config_file"
    r"|(check|diff)_mode|python_interpreter|private_key_file|(run|skip)_tags|ssh_(?!host_(key|pub))\w+"
    r"|(become|play|playbook|inventory|role|search|parent|dependent|collection|shell)(_\w+)?)"
)


def used(names: Iterable[str], sources: Sequence[Mapping[str, Any]]) -> bool:
    """Follows `names` through the untemplated variables of all hosts, since `hostvars` can lead to any of them."""
    pending = set(names)
    followed: set[str] = set()
    # Hosts share the values of their groups.
    scanned: dict[int, Any] = {}
    while pending:
        name = pending.pop()
        followed.add(name)
        if name == "ansible_facts" or (name.startswith("ansible_") and _is_fact(name, sources)):
            return True
        for source in sources if name not in ("hostvars", "vars", "groups") else ():
            value = source.get(name)
            if id(value) not in scanned:
                scanned[id(value)] = value
                pending |= set(_words(value)) - followed
    return False


def _is_fact(name: str, sources: Sequence[Mapping[str, Any]]) -> bool:
    return not (_NO_FACT.fullmatch(name) or all(name in source for source in sources))


def _words(value: Any) -> Iterator[str]:
    pending = [value]
    for __ in range(MOST_VALUES):
        if not pending:
            return
        item = pending.pop()
        if isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list):
            pending += item
        elif isinstance(item, str):
            for part in re.split(r"\{[{%]", item)[1:]:
                yield from _WORD.findall(part.rpartition("}")[0])
