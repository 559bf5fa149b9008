"""Each server defragments its own etcd member when that pays: one at a time, and the leader last."""

from __future__ import annotations

import shutil
import time

from .._base.errors import SlipwayError
from .._base.journal import say
from .._cluster import etcd_space
from .._etcd import space
from .._etcd.client import Etcd
from .._etcd.cluster_lock import server_turn
from .._model import quotas
from .._model.access import Access

PAUSE = 30
PAUSE_WHILE_DUE = 5
PAUSE_AFTER_FAILURE = 300
TURN_LIMIT = 60
# A follower with no room on its disk never gets done.
LEADER_WAITS = 900


def keep_defragmenting(access: Access) -> None:
    defragmenter = Defragmenter(access)
    pause = PAUSE
    while True:
        time.sleep(pause)
        try:
            pause = defragmenter.attempt()
        except Exception as error:  # A thread that died would leave the service running, and etcd to fill up.
            say(f"Cannot defragment etcd: {error}")
            pause = PAUSE_AFTER_FAILURE


class Defragmenter:
    def __init__(self, access: Access) -> None:
        self._access, self._etcd, self._url = access, Etcd.of(access), access.etcd_endpoints[0]
        self._due_since: float | None = None

    def attempt(self) -> int:
        """Returns the seconds until the next."""
        try:
            own = space.of_member(self._etcd, self._url)
        except SlipwayError:
            # A member that is down is reported by its own unit.
            return PAUSE
        if not quotas.defragmenting_pays(own):
            self._due_since = None
            return PAUSE
        self._due_since = self._due_since or time.monotonic()
        if own.leader and time.monotonic() - self._due_since < LEADER_WAITS and self._follower_is_due():
            return PAUSE_WHILE_DUE
        if (free := shutil.disk_usage(self._access.layout.etcd).free) < own.in_use:
            raise SlipwayError(etcd_space.no_room(self._access.node_name, own, free))
        # Under an alarm the work is site.yml's, which also compacts and disarms.
        if self._etcd.alarms():
            return PAUSE
        with server_turn(self._access, TURN_LIMIT) as lock:
            now = space.of_member(self._etcd, self._url)
            if quotas.defragmenting_pays(now) and now.leader == own.leader:
                lock.confirm()
                say(f"Maintenance: {etcd_space.defragment(self._etcd, self._access.node_name, self._url)}")
        return PAUSE

    def _follower_is_due(self) -> bool:
        others = [each for each in self._etcd.members() if each.client_url and each.peer_url != self._access.peer_url]
        return any(quotas.defragmenting_pays(space.of_member(self._etcd, each.client_url)) for each in others)
