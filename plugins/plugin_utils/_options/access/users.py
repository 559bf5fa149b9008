"""Reads `slipway_users` and `slipway_user`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....module_utils._model.users import User
from ..._formats import yaml_reader
from .. import layers, lifetime, scalars
from ..report import Invalid, shown

VARIABLE = "slipway_users"
DEFAULT_LIFETIME = "90d"
MOST_USERS = MOST_NAMESPACES = 1000
RESERVED = ("system:", "slipway:")


def name(value: Any) -> str:
    if scalars.text(value).lower().startswith(RESERVED):
        raise Invalid(f"{shown(value)} is a name that Kubernetes or Slipway keeps for itself.", "Choose another.")
    # A certificate has room for 64 characters.
    return scalars.matching(
        value, r"[A-Za-z0-9][\w.@+:-]{0,63}", "a user's name", "Use up to 64 letters, digits and . @ + : - _"
    )


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _namespaces(value: Any) -> list[str]:
    names = sorted({each for item in _items(value) for each in scalars.comma_separated(item)})
    if not 0 < len(names) <= MOST_NAMESPACES:
        raise Invalid(f"There must be from 1 to {MOST_NAMESPACES}.", "For the whole cluster, leave the key out.")
    pattern = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
    return [
        scalars.matching(each, pattern, "a namespace's name", "Use lower case, digits and hyphens.") for each in names
    ]


_READERS: dict[str, Callable[[Any], Any]] = {
    "name": name,
    "role": lambda value: scalars.matching(
        value, r"\w[\w.:-]{0,159}", "a ClusterRole's name", "Use view, edit or admin."
    ),
    "namespaces": _namespaces,
    "lifetime": lifetime.read,
}


def _user(entry: Any) -> User:
    fields = layers.fields(entry, _READERS)
    if lacking := [key for key in ("name", "role") if key not in fields]:
        raise Invalid(f"It has no {lacking[0]}.", "Write it as {name: alice, role: view}.")
    if "namespaces" in entry and "namespaces" not in fields:
        # A list that a template has left empty must not widen the role to the whole cluster.
        raise Invalid("Its list of namespaces is empty.", "Name one, or leave the key out for the whole cluster.")
    seconds = lifetime.seconds(fields.get("lifetime", DEFAULT_LIFETIME))
    return User(fields["name"], fields["role"], fields.get("namespaces", []), seconds)


def read(value: Any) -> tuple[User, ...]:
    """An INI inventory and `-e` give the list as its text."""
    documents = yaml_reader.load_documents(value, VARIABLE) if isinstance(value, str) else [value]
    entries = [entry for document in documents for entry in _items(document)]
    if len(entries) > MOST_USERS or not documents:
        raise Invalid(f"This is not a list of up to {MOST_USERS} users.", "Write [] for none. For more, use OIDC.")
    found: dict[str, User] = {}
    for number, entry in enumerate(entries, 1):
        try:
            user = _user(entry)
        except Invalid as error:
            raise Invalid(f"Entry {number}: {error.problem}", error.remedy) from None
        if found.setdefault(user.name, user) is not user:
            raise Invalid(f"{user.name} is listed twice.", "Keep one entry for each person.")
    return tuple(found[each] for each in sorted(found))
