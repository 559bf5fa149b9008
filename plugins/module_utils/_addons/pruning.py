"""Deletes what an addon no longer has: by UID, and only what an addon created."""

from __future__ import annotations

from collections.abc import Collection

from .._base.waiting import wait_for
from . import charts
from .context import Context, made
from .objects import CRD, CUSTOM, DEFINITIONS, NAMESPACE, PRECIOUS, Key, Object
from .record import Record
from .releases import RELEASE


def precedence(record: Record) -> tuple[bool, bool, str]:
    """Sort key for addons that are removed together: those with custom resources first, those with CRDs last."""
    return any(key.sort == CRD for key in record.entries), not any(map(_custom, record.entries)), record.name


def _custom(key: Key) -> bool:
    return key.wave == CUSTOM and key.sort != RELEASE


def prune(context: Context, record: Record, leaving: Collection[str], *, definitions: bool) -> None:
    """An entry that another addon wants stays until that addon has it on record, so its origin is never lost."""
    own = context.wanted.get(record.name, set())
    staying = [other for other in context.store.records.values() if other is not record and other.name not in leaving]
    held = {key for other in staying for key in context.wanted.get(other.name, other.entries) if key in other.entries}
    dropped = [key for key in record.entries if key not in own and (definitions or key.wave != DEFINITIONS)]
    unwanted = [key for key in dropped if key not in held and not context.wanted_elsewhere(key, record.name)]
    needed = held.union(*context.wanted.values())
    for key in unwanted:
        if key.sort == RELEASE:
            charts.uninstall(context, record, key, needed)
    doomed = [key for key in unwanted if key.sort != RELEASE and record.entries[key].created]
    for wave in sorted({key.wave for key in doomed}, reverse=True):
        _delete(context, record, [key for key in doomed if key.wave == wave], needed)
    for key in (*unwanted, *(key for key in dropped if key in held)):
        del record.entries[key]
    if record.name in leaving and not record.entries:
        context.outcome.change(f"addon {record.name}: remove")
        if context.check_mode:
            del context.store.records[record.name]
        else:
            context.store.forget(record.name)
    elif dropped:
        context.save(record)


def _delete(context: Context, record: Record, keys: list[Key], needed: set[Key]) -> None:
    client = context.client
    served = {key: client.version_serving(key, record.entries[key].version) for key in keys}
    versions = {key: version for key, version in served.items() if version}
    going: dict[Key, Object] = {}
    for key, live in client.read(versions).items():
        if not made(record.entries[key], live):
            continue
        reason = _reason_to_keep(record, key, live, needed)
        if reason:
            context.outcome.notices.append(f"Addon {record.name} no longer has {key}. It was kept, as {reason}.")
        else:
            going[key] = live
            context.report(record.name, key, live, None)
    if context.check_mode:
        return
    client.each(lambda key: client.delete(client.path(key, versions[key]), going[key]["metadata"]["uid"]), going)

    # The operator that clears a finalizer may be the next thing to go.
    finalized = [key for key, live in going.items() if key.wave == CUSTOM and live["metadata"].get("finalizers")]

    def problem() -> str:
        left = client.read({key: versions[key] for key in finalized})
        return "; ".join(
            f"{key} is held by the finalizers {', '.join(live['metadata'].get('finalizers', ()))}"
            for key, live in list(left.items())[:3]
            if live["metadata"]["uid"] == going[key]["metadata"]["uid"]
        )

    wait_for("deleted objects to go", problem, client.limit, pause=0.5)


def _reason_to_keep(record: Record, key: Key, live: Object, needed: set[Key]) -> str:
    if key.sort in PRECIOUS and record.prune != "all":
        return "deleting it can destroy data and prune is not all. Delete it yourself when you are sure"
    if key.sort == NAMESPACE and any(other.namespace == key.name for other in needed):
        return "an addon still has objects in it"
    if key.sort == CRD and any(
        other.sort == (live["spec"]["group"], live["spec"]["names"]["kind"]) for other in needed
    ):
        return "an addon still has objects of its kind"
    return ""
