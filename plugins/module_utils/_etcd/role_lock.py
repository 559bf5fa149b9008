"""The cluster's lock while etcd is full.

Under the alarm NOSPACE etcd grants no lease and stores no key, but it still stores roles. So the lock is a role with no
rights. Its holder keeps renaming it, and a name that has not changed for the lock's lifetime is a dead holder's.
"""

from __future__ import annotations

import random
import secrets
import threading
import time

from .._base.errors import SlipwayError
from .client import Etcd

PREFIX = "slipway-lock/"
EXPIRED = "lease not found"


class RoleLock:
    def __init__(self, etcd: Etcd, holder: str, lifetime: float) -> None:
        self._etcd, self._lifetime = etcd, lifetime
        self._own = f"{PREFIX}{holder}/{secrets.token_hex(4)}/"
        self._first_seen: dict[str, float] = {}
        self._renewing = threading.Lock()

    def take(self) -> str:
        """Returns the name of another holder, or nothing if the lock is now held."""
        self.release()
        for role in self._roles():
            if time.monotonic() - self._first_seen.setdefault(role, time.monotonic()) > self._lifetime:
                self._etcd.call("role", "delete", role)
        if not (others := self._roles()):
            self._add()
            # Of two that have added a role at once, at least one sees the other's and steps back.
            if others := [role for role in self._roles() if not role.startswith(self._own)]:
                self.release()
                time.sleep(random.random())
        return others[0].split("/")[1] if others else ""

    def renew(self) -> None:
        with self._renewing:
            added = self._add()
            # Looked for only now: until the new name was there, a waiting run could have removed the old one.
            earlier = [role for role in self._roles(self._own) if role != added]
            self._delete(earlier or [added])
            if not earlier:
                raise SlipwayError(EXPIRED)

    def release(self) -> None:
        with self._renewing:
            self._delete(self._roles(self._own))

    def _add(self) -> str:
        role = self._own + secrets.token_hex(4)
        self._etcd.call("role", "add", role)
        return role

    def _delete(self, roles: list[str]) -> None:
        for role in roles:
            self._etcd.call("role", "delete", role)

    def _roles(self, prefix: str = PREFIX) -> list[str]:
        return [role for role in self._etcd.call("role", "list").split() if role.startswith(prefix)]
