"""An expiring lock in etcd, so that two runs never take two servers down."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .._base import files
from .._base.errors import SlipwayError
from .._base.paths import CLUSTER_RECORD
from .._base.urls import url_for
from .._base.waiting import PermanentError, wait_for
from .._kube.access import NO_SPACE, admin_api
from .._kube.api import probe
from .._model.access import Access
from .._model.cluster import Member
from .client import Etcd
from .role_lock import EXPIRED, RoleLock

KEY = "/slipway/lock"
LIFETIME = 30
RENEWAL = 5
# A server that another run has just restarted needs a moment. One that is down should stop the run soon.
OTHERS_LIMIT = 30
# Long enough for etcd to elect a leader.
CONFIRM_LIMIT = 15


class LockLostError(PermanentError):
    """Another run may be working by now, so nothing more may be stopped."""


@dataclass(frozen=True)
class Lock:
    etcd: Etcd
    lease: str
    # In place of the lease, while etcd is full.
    role: RoleLock | None = None

    def renew(self) -> None:
        if self.role:
            self.role.renew()
        else:
            self.etcd.call("lease", "keep-alive", "--once", self.lease, limit=3)

    def release(self) -> None:
        if self.role:
            self.role.release()
        else:
            self.etcd.call("lease", "revoke", self.lease)

    def confirm(self) -> None:
        """Call it before each thing that the lock protects. The lock is then held for its whole lifetime."""

        def problem() -> str:
            try:
                self.renew()
            except SlipwayError as error:
                if EXPIRED in str(error):
                    raise PermanentError("It has expired.") from None
                raise
            return ""

        try:
            wait_for("its renewal", problem, CONFIRM_LIMIT, pause=1)
        except SlipwayError as error:
            raise LockLostError(
                f"This run has lost the cluster's lock, so it goes no further. {error} Run again once etcd is healthy."
            ) from None


@contextlib.contextmanager
def cluster_lock(etcd: Etcd, holder: str, limit: float, *, linger: bool = False) -> Iterator[Lock]:
    """With `linger` the lock outlasts a successful block by its lifetime, to cover a reboot that is under way."""
    lock, done = _take(etcd, holder, limit), threading.Event()

    def renew() -> None:
        while not done.wait(RENEWAL):
            with contextlib.suppress(SlipwayError):
                lock.renew()

    threading.Thread(target=renew, daemon=True).start()
    release = True
    try:
        yield lock
        release = not linger
    finally:
        done.set()
        if release:
            with contextlib.suppress(SlipwayError):
                lock.release()


def _take(etcd: Etcd, holder: str, limit: float) -> Lock:
    taken: list[Lock] = []
    role = RoleLock(etcd, holder, LIFETIME)

    def key_holder() -> str:
        return etcd.call("get", KEY, "--print-value-only").strip()

    def by_lease() -> str:
        lease = f"{etcd.ask('lease', 'grant', str(LIFETIME))['ID']:x}"
        request = f'create("{KEY}") = "0"\n\nput --lease={lease} {KEY} {json.dumps(holder)}\n\n\n'
        if etcd.ask("txn", stdin=request).get("succeeded"):
            taken.append(Lock(etcd, lease))
            return ""
        etcd.call("lease", "revoke", lease)
        return key_holder()

    def by_role() -> str:
        # A lease from before the alarm can still be renewed.
        other = key_holder() or role.take()
        if not other:
            taken.append(Lock(etcd, "", role))
        return other

    def problem() -> str:
        try:
            other = by_lease()
        except SlipwayError as error:
            if NO_SPACE not in str(error):
                raise
            if etcd.datastore:
                raise PermanentError("The external etcd is full. Make room in it, and disarm its alarm.") from None
            other = by_role()
        return "" if taken else f"another run is working on {other}"

    wait_for("the cluster's lock", problem, limit, pause=1)
    return taken[0]


@contextlib.contextmanager
def server_turn(access: Access, limit: float, *, linger: bool = False) -> Iterator[Lock]:
    """Lets this server go down: takes the lock, and checks that every other server is healthy now."""
    etcd = Etcd.of(access)
    members: list[Member] = []

    def list_members() -> str:
        members[:] = etcd.members()
        return ""

    def others() -> str:
        # An API server may be unable to start while etcd is full, and must not stand in the way of the cure.
        return _other_apis_problem(access) if etcd.datastore else _others_problem(etcd, access, apis=not lock.role)

    if not etcd.datastore:
        wait_for("etcd's list of members", list_members, min(limit, OTHERS_LIMIT))
        etcd = etcd.at(*(member.client_url for member in members if member.client_url and not member.learner))
    with cluster_lock(etcd, access.node_name, limit, linger=linger) as lock:
        try:
            wait_for("the other servers", others, min(limit, OTHERS_LIMIT), pause=1)
        except SlipwayError as error:
            raise SlipwayError(
                f"{error} Nothing was stopped here. Bring that server back, or remove it with remove_node."
            ) from None
        yield lock


def _other_apis_problem(access: Access) -> str:
    """The members of an external etcd are not the servers, so the cluster's own list says who they are."""
    layout = access.layout
    for name, address in _servers(access).items():
        reason = "" if name == access.node_name else probe(f"https://{address}/readyz", layout.key("ca.crt"))
        if reason:
            return f"the API server on {name} is not ready ({reason})"
    return ""


def _servers(access: Access) -> dict[str, str]:
    known = files.read_json(access.layout.known_servers, [])
    for url in (access.api_url, *(f"https://{address}" for address in known)):
        with contextlib.suppress(SlipwayError):
            record = admin_api(replace(access, api_url=url)).get(CLUSTER_RECORD) or {}
            return json.loads(record.get("data", {}).get("members", "{}"))
    raise SlipwayError("no API server gives the list of servers")


def _others_problem(etcd: Etcd, access: Access, *, apis: bool) -> str:
    layout = access.layout
    others = [member for member in etcd.members() if member.peer_url != access.peer_url and not member.learner]
    for member in others:
        if not etcd.healthy(member):
            return f"etcd on {member.label} is not healthy"
        address = member.peer_url[len("https://") :].rpartition(":")[0].strip("[]")
        reason = apis and probe(f"{url_for(address, access.api_port)}/readyz", layout.key("ca.crt"))
        if reason:
            return f"the API server on {member.label} is not ready ({reason})"
    return ""
