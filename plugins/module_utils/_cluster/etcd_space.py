"""Finds that etcd is full, and makes it take writes again."""

from __future__ import annotations

import contextlib
import shutil
from typing import TYPE_CHECKING

from .._base import paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.progress import doing
from .._etcd import space
from .._etcd.client import Etcd
from .._etcd.cluster_lock import Lock, cluster_lock
from .._kube.access import FULL
from .._kube.api import probe
from .._model import quotas
from .._model.access import Access
from .._model.cluster import FullEtcd, Member, Space

if TYPE_CHECKING:
    # Every survey imports this module, and would pay for defining them.
    from .._model.etcd_steps import CheckEtcdSpace, MakeRoomInEtcd

NOSPACE = "NOSPACE"
# Seconds for one member's compaction or defragmentation.
LIMIT = 600


def survey(access: Access) -> FullEtcd | None:
    if NOSPACE in probe(f"http://127.0.0.1:{paths.ETCD_METRICS_PORT}/health"):
        with contextlib.suppress(SlipwayError):
            own = space.of_member(Etcd.of(access), access.etcd_endpoints[0])
            return FullEtcd(own, shutil.disk_usage(access.layout.etcd).free)
    return None


def make_room(spec: MakeRoomInEtcd, check_mode: bool) -> Outcome:
    """An etcd that stays full fails the run only later, as its API servers are needed to delete objects."""
    etcd, outcome = Etcd.of(spec.access), Outcome()
    if etcd.alarms() != [NOSPACE]:
        return outcome
    with cluster_lock(etcd, spec.access.node_name, spec.timeout) as lock:
        spaces = _spaces(etcd)
        if not all(quotas.fits(each.size, each.quota) for each in spaces.values()):
            revision = etcd.ask("endpoint", "status")[0]["Status"]["header"]["revision"]
            for member in sorted(spaces, key=lambda member: spaces[member].leader):
                _shrink(etcd.at(member.client_url), member, revision, spec.disk_free.get(member.name), lock, outcome)
            spaces = _spaces(etcd)
        # etcdctl disarms every alarm, and CORRUPT must stay.
        if all(quotas.fits(each.size, each.quota) for each in spaces.values()) and etcd.alarms() == [NOSPACE]:
            lock.confirm()
            etcd.call("alarm", "disarm")
            outcome.change("disarm etcd's alarm NOSPACE")
    return outcome


def _spaces(etcd: Etcd) -> dict[Member, Space]:
    """A member that is down is left out. If it comes back too large, it raises the alarm again."""
    return {member: space.of_member(etcd, member.client_url) for member in etcd.members() if etcd.healthy(member)}


def _shrink(etcd: Etcd, member: Member, revision: int, disk_free: int | None, lock: Lock, outcome: Outcome) -> None:
    # The API servers cannot compact under the alarm. On a member that has done so already, this only waits for it.
    with doing(f"compacting etcd on {member.label}"):
        try:
            etcd.call("compaction", "--physical", str(revision), limit=LIMIT)
        except SlipwayError as error:
            if "has been compacted" not in str(error):
                raise
    before = space.of_member(etcd, member.client_url)
    if disk_free is not None and disk_free < before.in_use:
        outcome.notices.append(no_room(member.label, before, disk_free))
        return
    lock.confirm()
    outcome.change(defragment(etcd, member.label, member.client_url))


def defragment(etcd: Etcd, name: str, client_url: str) -> str:
    before = space.of_member(etcd, client_url).size
    with doing(f"defragmenting etcd on {name}"):
        etcd.at(client_url).call("defrag", limit=LIMIT)
    after = space.of_member(etcd, client_url).size
    return f"defragment etcd on {name}, from {quotas.amount(before)} to {quotas.amount(after)}"


def no_room(name: str, own: Space, disk_free: int) -> str:
    return (
        f"etcd on {name} cannot be defragmented: that needs {quotas.amount(own.in_use)} on its disk, which has "
        f"{quotas.amount(disk_free)} free. Free some space there."
    )


def check(spec: CheckEtcdSpace, check_mode: bool) -> Outcome:
    etcd = Etcd.of(spec.access)
    if NOSPACE in etcd.alarms():
        sizes = [
            f"{member.label} has {quotas.amount(each.size)} of {quotas.amount(each.quota)}"
            for member, each in _spaces(etcd).items()
        ]
        raise SlipwayError(f"{FULL} Now {', '.join(sorted(sizes))}.")
    return Outcome()
