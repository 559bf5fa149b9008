"""The people who have access. The ConfigMap slipway-users holds these, so the field names are a stored format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

GROUP_PREFIX = "slipway:user:"


@dataclass(frozen=True)
class User:
    name: str
    role: str
    # Empty for the whole cluster.
    namespaces: Sequence[str]
    # Of a kubeconfig, in seconds.
    lifetime: int


@dataclass(frozen=True)
class Grant:
    user: User
    # The role is bound to this group and not to the name, so a name that returns does not revive its old files.
    group: str
    # The UID of each namespace in which the role has been bound. The whole cluster has an empty name.
    bound: Mapping[str, str] = field(default_factory=dict)
    # When the last of its kubeconfigs ends. 0 if it has none.
    until: int = 0

    @property
    def waiting(self) -> list[str]:
        return [name for name in self.user.namespaces if name not in self.bound]
