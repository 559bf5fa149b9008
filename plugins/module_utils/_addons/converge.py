"""Brings a list of addons about, in order: record, apply, prune, wait."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import SlipwayError
from .._base.waiting import wait_for
from . import charts, jobs, manifests, pruning, readiness, releases
from .context import Context
from .objects import NAMESPACE, Item, Key, is_object
from .record import Record

Addon = Mapping[str, Any]
# How long a pod network may take to show, once something that could be one has been applied.
NETWORK_SECONDS = 120
UNLISTED = "The inventory no longer has the addon {}, so this run removes it and deletes what it created."


def run(context: Context, addons: Sequence[Addon]) -> None:
    leaving = _leaving(context, [addon["name"] for addon in addons])
    context.outcome.notices += [UNLISTED.format(name) for name in sorted(leaving) if context.spec.complete]
    listed = _list_objects(context, addons)
    if not context.check_mode:
        jobs.clear(context.client)
        context.store.tidy()
    # An object may be on its way into a chart, so nothing is pruned before every chart's objects are known.
    context.unknown = {addon["name"] for addon in addons if addon.get("chart") and not _know_chart(context, addon)}
    for name, record in context.store.records.items():
        if name in context.wanted or name in leaving:
            with context.working_on(name):
                manifests.correct_webhooks(context, record, listed.get(name, []))
    done: list[str] = []
    put_off = []
    for addon in addons:
        name = addon["name"]
        with context.working_on(name, addon.get("timeout")):
            items = _apply(context, addon, listed.get(name, []))
        done.append(name)
        context.unknown.discard(name)
        # Prune before waiting: a dropped object may hold a port that its replacement needs.
        if not context.unknown:
            _prune(context, done, leaving)
        if context.spec.network_pending:
            put_off.append((addon, readiness.workloads(items)))
        else:
            _settle(context, addon, readiness.workloads(items))
    _prune(context, done, leaving)
    _settle_with_the_network(context, put_off)


def _leaving(context: Context, listed: Sequence[str]) -> set[str]:
    spec, records = context.spec, context.store.records
    absent = spec.absent
    for name in (*listed, *absent):
        if spec.owner != "inventory" and name in records and records[name].owner == "inventory":
            raise SlipwayError(f"Addon {name} belongs to the inventory. Change it there, or choose another name.")
        if spec.owner == "inventory" and name in records and records[name].owner != "inventory":
            raise SlipwayError(
                f"Addon {name} was installed by the module addon. Choose another name, or remove it with state: absent."
            )
    own = {name for name, record in records.items() if record.owner == spec.owner and name not in listed}
    return own if spec.complete else own & set(absent)


def _list_objects(context: Context, addons: Sequence[Addon]) -> dict[str, list[Item]]:
    client = context.client
    client.declare(body for addon in addons for body in addon.get("objects") or () if is_object(body))
    agreed: dict[Key, tuple[str, Item]] = {}
    own: dict[str, dict[Key, Item]] = {}
    for addon in (addon for addon in addons if not addon.get("chart")):
        name, bodies = addon["name"], addon.get("objects") or ()
        own[name] = {}
        with context.working_on(name):
            for body, origin in zip(bodies, addon.get("origins") or [""] * len(bodies)):
                item = client.item(body, addon.get("namespace") or "", origin)
                agreed[item.key] = (name, _reconcile(*agreed[item.key], item) if item.key in agreed else item)
                own[name].setdefault(item.key, item)
        context.wanted[name] = set(own[name])
    return {
        name: [replace(item, body=agreed[key][1].body) for key, item in items.items()] for name, items in own.items()
    }


def _reconcile(addon: str, first: Item, second: Item) -> Item:
    """Two different definitions of one object would undo each other on every run. Namespaces may be shared."""
    if first.body == second.body:
        return second
    if first.key.sort != NAMESPACE:
        raise SlipwayError(f"{second} differs from {first} in the addon {addon}. Keep one of them.")
    old, new = first.body["metadata"], second.body["metadata"]
    parts = [part for part in ("labels", "annotations") if isinstance(old.get(part), dict)]
    merged = {part: {**old[part], **(new[part] if isinstance(new.get(part), dict) else {})} for part in parts}
    return replace(second, body={**second.body, "metadata": {**new, **merged}})


def _know_chart(context: Context, addon: Addon) -> bool:
    """A chart that will not change has the objects on its record."""
    name, release = addon["name"], charts.release_of(addon)
    with context.working_on(name):
        if context.wanted_elsewhere(release, name):
            raise SlipwayError(f"another addon has the {release} too. Keep one of them.")
        record = context.store.records.get(name)
        context.wanted[name] = {
            release,
            *(key for key in (record.entries if record else ()) if key.sort != release.sort),
        }
        last = releases.latest(context.client, release)
        return bool(record and release in record.entries and last and charts.is_current(addon["chart"], last))


def _apply(context: Context, addon: Addon, items: Sequence[Item]) -> list[Item]:
    name, changes = addon["name"], len(context.outcome.changes)
    stored = context.store.records.get(name)
    record = replace(stored, entries=dict(stored.entries)) if stored else Record(name, "")
    record.owner, record.prune = context.spec.owner, addon.get("prune") or "safe"
    if addon.get("chart"):
        applied = charts.converge(context, addon, record) or []
    else:
        applied = manifests.converge(context, addon, record, items)
    context.save(record)
    if len(context.outcome.changes) == changes and (stored is None or _terms(stored) != _terms(record)):
        context.outcome.change(f"addon {name}: record")
    return applied


def _terms(record: Record) -> tuple[Any, ...]:
    return record.owner, record.prune, record.manifest


def _prune(context: Context, done: Sequence[str], leaving: set[str]) -> None:
    records = context.store.records
    # Namespaces and CRDs are deleted last: that also deletes their contents, which another addon may yet have to
    # remove.
    for definitions in (False, True):
        gone = sorted((records[name] for name in leaving if name in records), key=pruning.precedence)
        for record in (*(records[name] for name in reversed(done)), *gone):
            if record.name in leaving or record.entries.keys() - context.wanted[record.name]:
                with context.working_on(record.name):
                    pruning.prune(context, record, leaving, definitions=definitions)


def _due(context: Context, addon: Addon) -> bool:
    """A quiet run does not wait again for what it has seen ready."""
    return not context.check_mode and addon.get("wait", True) and not context.store.records[addon["name"]].settled


def _settle(context: Context, addon: Addon, workloads: Sequence[Item], *, whole: bool = True) -> None:
    if _due(context, addon):
        with context.working_on(addon["name"], addon.get("timeout")):
            readiness.await_ready(context.client, workloads)
            context.save(replace(context.store.records[addon["name"]], settled=whole))


def _settle_with_the_network(context: Context, put_off: Sequence[tuple[Addon, list[Item]]]) -> None:
    """Waits first for host-network DaemonSets: they need no pod network, and may be what provides it."""
    waiting = []
    for addon, items in put_off:
        free = [item for item in items if item.key.kind == "DaemonSet" and readiness.on_host_network(item)]
        _settle(context, addon, free, whole=len(free) == len(items))
        if _due(context, addon):
            waiting.append((addon, items))
    if not waiting:
        return
    client = context.client
    hope = any(readiness.on_host_network(item) and item.key in context.touched for __, its in put_off for item in its)
    with contextlib.suppress(SlipwayError):
        patience = min(client.limit, NETWORK_SECONDS) if hope else 0
        wait_for("the network", lambda: readiness.network_problem(client), patience, pause=1)
    missing = readiness.network_problem(client)
    for addon, items in waiting:
        if missing:
            context.outcome.notices.append(
                f"Addon {addon['name']} is applied. It was not waited for, as the cluster still lacks {missing}."
            )
        else:
            _settle(context, addon, items)
