"""The way into every playbook's plan. No plan is made for hosts that fail the identity check."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..._formats.faults import Fault
from ..checks import identity
from ..state import adoption
from ..state.model import Plan, Request
from . import (
    adopt,
    kubeconfig,
    reboot,
    remove_node,
    reset,
    restore,
    rotate,
    rotate_certs,
    site,
    snapshot,
    status,
    support,
    verify,
)


@dataclass(frozen=True)
class Operation:
    make: Callable[[Request], Plan]
    identity_faults: Callable[[Request], list[Fault]] = identity.faults
    # Whether it may run while some hosts are still kubeadm's.
    in_adoption: bool = False

    def plan(self, request: Request) -> Plan:
        faults = ([] if self.in_adoption else adoption.unfinished(request)) or self.identity_faults(request)
        return Plan(faults=faults) if faults else self.make(request)


OPERATIONS = {
    "site": Operation(site.plan, identity.site_faults),
    "status": Operation(status.plan, in_adoption=True),
    "support": Operation(support.plan, in_adoption=True),
    "adopt": Operation(adopt.plan, identity.site_faults, in_adoption=True),
    "verify": Operation(verify.plan),
    "reboot": Operation(reboot.plan),
    "remove_node": Operation(remove_node.plan),
    "reset": Operation(reset.plan, identity.reset_faults),
    "snapshot": Operation(snapshot.plan),
    "restore": Operation(restore.plan, restore.identity_faults),
    "kubeconfig": Operation(kubeconfig.plan),
    "rotate": Operation(rotate.first_pass),
    "_rotate_on": Operation(rotate.later_pass),
    "rotate_certs": Operation(rotate_certs.plan),
}
