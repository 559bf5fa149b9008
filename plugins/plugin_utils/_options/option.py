"""One row of the options table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

_UNSET = {"bool": False, "count": 0, "port": 0}


@dataclass(frozen=True)
class Option:
    name: str
    type: str  # a key of values.TYPES; a trailing [] makes it a list
    help: str = ""
    default: Any = None
    scope: str = "node"  # node, agent, server (may differ between servers) or cluster (may not)
    aliases: tuple[str, ...] = ()
    environment: str = ""
    secret: bool = False
    deprecated: str = ""  # what replaces it
    choices: tuple[str, ...] = ()
    status: str = "effect"  # effect, holds, ignored or refused
    holds: tuple[Any, ...] = ()  # the values that ask for what is done anyway
    reason: str = ""  # why other values have no effect
    alternative: str = ""

    def __post_init__(self) -> None:
        if self.default is None:
            object.__setattr__(self, "default", () if self.is_list else _UNSET.get(self.type, ""))

    @property
    def is_list(self) -> bool:
        return self.type.endswith("[]")

    @property
    def item_type(self) -> str:
        return self.type.removesuffix("[]")

    def applies_to(self, role: str) -> bool:
        return self.scope == "node" or (self.scope == "agent") == (role == "agent")


class Given(NamedTuple):
    value: Any
    origin: str
    rank: int  # of the source: a higher one wins
