"""What has become of the cluster's keys since they were made. The field names are a stored format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional

from .serialization import load

ADMINS, SECRETS, SERVICE_ACCOUNTS, CA = KINDS = ("admins", "secrets", "service-accounts", "ca")
# Only a rotation of the CAs has the first. The controller manager cannot sign from a file with two of them.
PREPARED, TRUSTED, USED, DROPPED = 1, 2, 3, 4
STAGES = {PREPARED: "make the new", TRUSTED: "trust both", USED: "use the new", DROPPED: "drop the old"}
FIRST_ADMINS = "slipway:admins"
# In the cluster's settings. A cluster that has never rotated a key lacks it.
KEY = "keys"
# What a program reads only at its start.
TRUSTED_CAS, CERTIFICATES, TOKEN_KEYS, TOKEN_SIGNER = "Trusted CAs", "Certificates", "Token keys", "Token signer"
ENCRYPTION_KEYS, ADMINISTRATORS = "Encryption keys", "Administrators"


@dataclass(frozen=True)
class SiteCa:
    # The CA's certificate and then those above it, as PEM.
    chain: str
    key: str = field(repr=False)
    key_id: str = ""


@dataclass(frozen=True)
class Rotation:
    kind: str
    id: str
    stage: int
    # The files in pki that it replaces. Each is also there as old-NAME and new-NAME.
    files: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True)
class NodeKeys:
    """The part that agents need too. A CA is named by its key's identifier."""

    # Each changes when programs must start again to read it.
    marks: Mapping[str, str] = field(default_factory=dict)
    # A kubelet whose certificate is from none of these needs a new identity.
    trusted: Sequence[str] = field(default_factory=list)
    # The CAs that a kubelet's two certificates must be from. Empty while either will do.
    client_issuer: str = ""
    serving_issuer: str = ""
    # The hash of each earlier ca.crt, the first one first.
    earlier_cas: Sequence[str] = field(default_factory=list)

    @staticmethod
    def of(settings: Mapping[str, Any]) -> "NodeKeys":
        return load(NodeKeys, settings.get(KEY, {}))

    def reads(self, *names: str) -> dict[str, str]:
        return {name: self.marks[name] for name in names if name in self.marks}


@dataclass(frozen=True)
class KeyState:
    """Stored with the keys, so a snapshot and a new server get it too."""

    # Counts the changes. A server with a lower number gets the keys of one with a higher.
    serial: int = 0
    rotation: Optional[Rotation] = None
    # The groups that are bound to cluster-admin. New kubeconfigs get the first.
    admins: Sequence[str] = field(default_factory=lambda: [FIRST_ADMINS])
    # By kind, the last rotation that has dropped its old key.
    rotated: Mapping[str, str] = field(default_factory=dict)
    nodes: NodeKeys = field(default_factory=NodeKeys)

    def signer(self, ca: str, from_stage: int = USED) -> str:
        """The name in pki, without .crt and .key, of the one CA that signs in its name now."""
        if not self.rotation or self.rotation.stage == DROPPED or f"{ca}.crt" not in self.rotation.files:
            return ca
        return f"{'new' if self.rotation.stage >= from_stage else 'old'}-{ca}"

    def first_ca(self, present: str) -> str:
        """The hash by which an external etcd knows its cluster."""
        return next(iter(self.nodes.earlier_cas), present)
