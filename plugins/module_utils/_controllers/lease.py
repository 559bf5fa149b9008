"""Chooses one server to run the controllers, by a Lease."""

from __future__ import annotations

import time
from typing import Any

from .._kube.api import Api

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
NAME = "slipway-controllers"
DURATION = 15
# The leader stops writing this long after its last renewal, well before another server may take over.
DEADLINE = 10
PAUSE = 3


def is_renewed(api: Api) -> bool:
    """Waits for the next renewal only if the last looks old, which a clock that is wrong can also cause."""

    def renewal() -> str:
        return str((api.get(f"{LEASES}/{NAME}") or {}).get("spec", {}).get("renewTime", ""))

    last = renewal()
    if last > time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() - DURATION)):
        return True
    time.sleep(PAUSE + 1)
    return renewal() != last


class Lease:
    """Expiry is judged by how long this server has seen no renewal, so the servers' clocks need not agree."""

    def __init__(self, api: Api, identity: str) -> None:
        self._api, self._identity = api, identity
        self._seen_version, self._seen_at = "", 0.0
        self._held_until = 0.0

    @property
    def held(self) -> bool:
        return time.monotonic() < self._held_until

    def take_or_renew(self) -> None:
        began, found = time.monotonic(), self._api.get(f"{LEASES}/{NAME}")
        terms: dict[str, Any] = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": DURATION,
            "renewTime": time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime()),
        }
        if found is None:
            self._api.create(LEASES, {"metadata": {"name": NAME}, "spec": terms})
        else:
            if found["metadata"]["resourceVersion"] != self._seen_version:
                self._seen_version, self._seen_at = found["metadata"]["resourceVersion"], time.monotonic()
            free = found["spec"].get("holderIdentity", "") in ("", self._identity)
            if not free and began - self._seen_at < DURATION:
                self._held_until = 0
                return
            # With resourceVersion, only one of two servers succeeds.
            self._api.put(f"{LEASES}/{NAME}", {**found, "spec": terms})
        self._held_until = began + DEADLINE
