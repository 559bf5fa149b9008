"""What the servers and a node tell each other about NetworkPolicy. The field names are a stored format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

INGRESS, EGRESS = DIRECTIONS = ("ingress", "egress")
TABLE = "slipway"


@dataclass(frozen=True)
class Allow:
    # A key of NodeRules.peers, or empty for every address.
    peers: str = ""
    # Empty for every protocol.
    protocol: str = ""
    # 0 for every port.
    first_port: int = 0
    last_port: int = 0


@dataclass(frozen=True)
class Isolated:
    """A pod, in one direction."""

    direction: str
    # As `namespace/name`.
    pod: str
    addresses: Sequence[str]
    # An index of NodeRules.allowed.
    allowed: int


@dataclass(frozen=True)
class NodeRules:
    isolated: Sequence[Isolated] = field(default_factory=list)
    # Pods under the same policies share a list.
    allowed: Sequence[Sequence[Allow]] = field(default_factory=list)
    # Addresses, and ranges as `first-last`. None of them overlap.
    peers: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Sandbox:
    """A pod's network, as the container runtime has just made it."""

    id: str
    namespace: str
    name: str
    uid: str
    addresses: Sequence[str]


@dataclass(frozen=True)
class Admission:
    """What decides whether a new sandbox may start on a node."""

    # Those that have a policy.
    namespaces: Sequence[str] = field(default_factory=list)
    # The node's addresses that some node's rules may name, each with the UID of the pod that is meant.
    in_rules: Mapping[str, str] = field(default_factory=dict)
    # The sandboxes whose addresses the rules of all nodes have.
    admitted: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """A node's answer."""

    # The version of the rules that are in its kernel.
    applied: str = ""
    problem: str = ""
    # The oldest first.
    sandboxes: Sequence[Sandbox] = field(default_factory=list)
