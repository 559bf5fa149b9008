"""The steps of reboot.yml."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Optional

from .access import Access
from .spec import Spec


@dataclass(frozen=True)
class UncordonLeftovers(Spec):
    function = "_steps.reboot.release"
    takes_host_lock = False

    access: Access
    timeout: int


@dataclass(frozen=True)
class CheckBeforeReboot(Spec):
    function = "_steps.reboot.check"
    takes_host_lock = False

    data_dir: str


@dataclass(frozen=True)
class DrainForReboot(Spec):
    function = "_steps.reboot.drain"
    takes_host_lock = False

    access: Access
    node: str
    timeout: int


@dataclass(frozen=True)
class Reboot(Spec):
    function = "_steps.reboot.trigger"
    takes_host_lock = False

    # With this, the host takes the cluster's lock and checks the other servers first.
    server: Optional[Access]
    node: str
    timeout: int
    if_needed: bool = False


@dataclass(frozen=True)
class WaitAfterReboot(Spec):
    function = "_steps.reboot.settle"
    takes_host_lock = False

    data_dir: str
    components: Sequence[str]
    timeout: int


@dataclass(frozen=True)
class ResumeAfterReboot(Spec):
    function = "_steps.reboot.resume"
    takes_host_lock = False

    access: Access
    node: str
    timeout: int
    without_network: bool
    boot_id: str
    # Of the cluster's lock, which a server holds through its reboot.
    lease: str
