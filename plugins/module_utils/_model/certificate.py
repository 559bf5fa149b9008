"""A certificate as it is wanted. A server stores these, so the field names are a stored format."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Leaf:
    # The name of the CA that signs it.
    ca: str
    name: str
    groups: Sequence[str]
    usages: Sequence[str]
    hosts: Sequence[str]
    # In seconds.
    lifetime: int
