"""Converges an addon that is a list of objects."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import SlipwayError
from .._base.waiting import wait_for
from .._kube.api import FIELD_MANAGER, ApiError
from . import apply, jobs, webhooks
from .context import Context, made
from .objects import JOB, SECRET, Item, Key, Object, dig, digest, managed_by, stable_content, without_data
from .record import Entry, Record

# An operator that an earlier addon has just started may take a moment to bring its CRDs.
KIND_SECONDS = 30


def converge(context: Context, addon: Mapping[str, Any], record: Record, items: Sequence[Item]) -> list[Item]:
    """Returns the objects, each in its place."""
    items = _placed(context, items)
    context.wanted[record.name] = {item.key for item in items}
    live = apply.read(context, items)
    earlier = dict(record.entries)
    record.manifest, record.chart = [without_data(item) for item in items], {}
    doubtful = [item for item in items if not _holds(item, earlier.get(item.key), live.get(item.key))]
    for item in doubtful:
        record.entries[item.key] = _entry(context, addon, item, live.get(item.key))
    if context.check_mode:
        if doubtful:
            webhooks.revive(context, record, doubtful, FIELD_MANAGER)
        apply.preview(context, record.name, doubtful, live)
        context.save(record)
        return items
    verdicts = context.client.each(lambda item: _verdict(context, item, live.get(item.key)), doubtful)
    due = []
    for item, verdict in zip(doubtful, verdicts):
        old, new = earlier.get(item.key), record.entries[item.key]
        if verdict != "same" or old is None or old.asked != _asked(item):
            due.append(item)
        else:
            record.entries[item.key] = old if (old.uid, old.created) == (new.uid, new.created) else new
    record.settled = record.settled and not due
    outdated = [item for item, verdict in zip(doubtful, verdicts) if verdict == "replace"]
    context.save(record)
    for item in outdated:
        context.client.delete(context.client.path(item.key, item.version), record.entries[item.key].uid)
        record.entries[item.key] = Entry(item.version, created=True)
        context.save(record)
    if due:
        _deliver(context, record, due, live)
    return items


def correct_webhooks(context: Context, record: Record, items: Sequence[Item]) -> None:
    known = [item for item in items if item.key.sort in webhooks.CONFIGURATIONS and item.key in record.entries]
    live = context.client.read({item.key: item.version for item in known})
    changed = [item for item in known if not _holds(item, record.entries[item.key], live.get(item.key))]
    webhooks.correct(context, record, changed, FIELD_MANAGER)


def _placed(context: Context, items: Sequence[Item]) -> list[Item]:
    client = context.client

    def problem() -> str:
        client.rediscover()
        unknown = [item for item in items if not item.placed and not client.kind(item.version, item.key.kind)]
        return "".join(f"the cluster has no kind {item.key.kind} in {item.version}, for {item}" for item in unknown[:1])

    if all(item.placed for item in items):
        return list(items)
    try:
        patience = min(client.limit, KIND_SECONDS) if context.touched and not context.check_mode else 0
        wait_for("a kind", problem, patience, pause=1)
    except SlipwayError:
        if not (context.check_mode and context.touched):
            raise SlipwayError(f"{problem()}. Check the spelling, or list the addon with its CRD earlier.") from None
    return [item if item.placed else client.item(item.body, "", item.origin) for item in items]


def _asked(item: Item) -> str:
    """Leaves out a Secret's values: their digest would let a reader of the record test guesses."""
    return digest([without_data(item), sorted(item.body.get("data") or ())] if item.key.sort == SECRET else item.body)


def _holds(item: Item, entry: Entry | None, live: Object | None) -> bool:
    if entry is None or entry.asked != _asked(item):
        return False
    if live is None:
        return item.key.sort == JOB and dig(item.body, "spec", "ttlSecondsAfterFinished") is not None
    return entry.uid == live["metadata"]["uid"] and entry.seen == digest(stable_content(live))


def _entry(context: Context, addon: Mapping[str, Any], item: Item, live: Object | None) -> Entry:
    if live is None:
        return Entry(item.version, created=True)
    # Only for unrecorded objects: one that was adopted also has Slipway's field manager, but is not ours.
    unrecorded = not any(item.key in record.entries for record in context.store.records.values())
    inherited = bool(addon.get("adopt_as_own")) and unrecorded and managed_by(live, FIELD_MANAGER)
    ours = inherited or context.created(item.key, live)
    return Entry(item.version, ours, live["metadata"]["uid"])


def _verdict(context: Context, item: Item, live: Object | None) -> str:
    if live is None:
        return "apply"
    try:
        before, after = apply.dry_run(context.client, item, live, FIELD_MANAGER)
    except ApiError as error:
        return "replace" if apply.must_replace(item, error) and context.created(item.key, live) else "apply"
    return "same" if stable_content(before) == stable_content(after) else "apply"


def _deliver(context: Context, record: Record, due: Sequence[Item], live: Mapping[Key, Object]) -> None:
    client = context.client

    def runner(items: Sequence[Item]) -> None:
        # What refuses the record would refuse the Job's ConfigMaps too.
        if context.spec.runner == "job" and not context.store.refused:
            jobs.apply(client, record.name, items, context.spec.job_image)
        else:
            apply.apply_directly(client, items)

    try:
        webhooks.revive(context, record, due, FIELD_MANAGER)
        apply.apply_all(client, due, runner)
    except SlipwayError:
        # The first failure is the one to show, and the entries without a UID are safe to leave.
        with contextlib.suppress(SlipwayError):
            client.limit = 0
            _note_failure(context, record, due)
        raise
    now = client.read({item.key: item.version for item in due})
    for item in due:
        before, after, entry = live.get(item.key), now.get(item.key), record.entries[item.key]
        seen = "" if item.key.sort == SECRET else digest(stable_content(after))
        uid = after["metadata"]["uid"] if after else ""
        record.entries[item.key] = replace(entry, uid=entry.uid or uid, asked=_asked(item), seen=seen)
        if before is None or stable_content(before) != stable_content(after):
            context.report(record.name, item.key, before, after or item.body)
    context.save(record)


def _note_failure(context: Context, record: Record, due: Sequence[Item]) -> None:
    now = context.client.read({item.key: item.version for item in due})
    for item in due:
        entry, after = record.entries[item.key], now.get(item.key)
        if after and made(entry, after):
            record.entries[item.key] = replace(entry, uid=after["metadata"]["uid"])
    context.save(record)
