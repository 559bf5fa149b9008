"""The steps that give people access, and those that replace the cluster's keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Optional

from .access import Access
from .backup_steps import SnapshotSettings
from .key_state import SiteCa
from .key_steps import Leaf
from .spec import Spec
from .users import User


@dataclass(frozen=True)
class GrantUsers(Spec):
    function = "_cluster.users.grant"
    takes_host_lock = False

    access: Access
    timeout: int
    # None keeps those that the cluster has.
    users: Optional[Sequence[User]]


@dataclass(frozen=True)
class SignUser(Spec):
    function = "_cluster.users.sign"
    takes_host_lock = False

    access: Access
    leaf: Leaf
    public_key: str


@dataclass(frozen=True)
class Kubelet:
    address: str
    # It is not in this inventory, so no site.yml here can bring it back.
    by_token: bool


@dataclass(frozen=True)
class AdvanceRotation(Spec):
    """On one server. site.yml then brings its keys to the others, and restarts what reads them."""

    function = "_cluster.rotation.advance"

    access: Access
    timeout: int
    kind: str
    # That of the keys which the plan was made for.
    serial: int
    force: bool = False
    site_ca: Optional[SiteCa] = None
    snapshot: Optional[SnapshotSettings] = None
    kubelets: Mapping[str, Kubelet] = field(default_factory=dict)
    etcd_prefix: str = "/registry"
    adopted: bool = False


@dataclass(frozen=True)
class EndRotation(Spec):
    function = "_cluster.rotation.end"

    data_dir: str
    snapshot: Optional[SnapshotSettings] = None


@dataclass(frozen=True)
class CheckAddressFree(Spec):
    function = "_host.arp.insist_on_free"
    takes_host_lock = False

    address: str
    interface: str
