"""Finds which objects differ from the cluster's, and applies them server-side."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Callable

from .._base.errors import SlipwayError
from .._base.waiting import wait_for
from .._kube.api import FIELD_MANAGER, ApiError
from .client import Client, passes
from .context import Context
from .objects import CRD, CUSTOM, DEFINITIONS, JOB, NAMESPACE, Item, Key, Object, dig, stable_content, waves

MOST_REASON = 1500


def refusal(item: Item, error: ApiError) -> SlipwayError:
    reason = re.sub(r"^\w+ /\S+ failed with HTTP \d+: ", "", str(error))
    if len(reason) > MOST_REASON:
        reason = f"{reason[: MOST_REASON // 2]} ... {reason[-MOST_REASON // 2 :]}"
    return SlipwayError(f"{item} was not accepted: {reason}")


def read(context: Context, items: Sequence[Item]) -> dict[Key, Object]:
    """The objects that exist. Waits for any that is being deleted, which cannot be created again until it has gone."""
    client, versions = context.client, {item.key: item.version for item in items}
    live = client.read(versions)

    def problem() -> str:
        going = {key: versions[key] for key, body in live.items() if body["metadata"].get("deletionTimestamp")}
        for key in going:
            del live[key]
        live.update({} if context.check_mode else client.read(going))
        return "".join([f"{key} is being deleted, and has not gone" for key in going if key in live][:1])

    wait_for("a deletion to end", problem, client.limit, pause=0.5)
    return live


def dry_run(client: Client, item: Item, live: Object | None, manager: str) -> tuple[Object | None, Object]:
    """The object as it is, and as an apply would leave it."""
    path = client.path(item.key, item.version)
    for __ in range(5):
        after = client.api.apply(path, item.body, dry_run=True, manager=manager)
        if live is None or after["metadata"].get("resourceVersion") == live["metadata"].get("resourceVersion"):
            break
        # A controller wrote in between, and its change must not be taken for ours.
        live = client.get(path)
    return live, after


def must_replace(item: Item, error: ApiError) -> bool:
    """A Job cannot be changed, only run anew."""
    return item.key.sort == JOB and error.status == 422 and "field is immutable" in str(error)


def preview(context: Context, addon: str, items: Sequence[Item], live: Mapping[Key, Object]) -> None:
    """Check mode: reports each difference, and fails on what the API would refuse."""
    client = context.client
    coming = {item.key for item in items if item.key.wave == DEFINITIONS} | context.touched

    def look(item: Item) -> tuple[Object | None, Object]:
        before = live.get(item.key)
        try:
            return dry_run(client, item, before, FIELD_MANAGER)
        except ApiError as error:
            # In check mode, a namespace or other object that this one needs may not have been created yet.
            if error.status == 404 and "namespaces" in str(error).rpartition("HTTP 404")[2]:
                excused = Key(*NAMESPACE, "", item.key.namespace) in coming
            elif item.key.wave == CUSTOM and any(_defines(key, item.key) for key in context.touched):
                excused = True
            else:
                excused = bool(context.touched) and (error.status in (403, 404) or passes(error))
            if excused or (before and must_replace(item, error) and context.created(item.key, before)):
                return before, item.body
            if not passes(error):
                raise refusal(item, error) from None
        try:
            return client.ask(lambda __: dry_run(client, item, before, FIELD_MANAGER))
        except ApiError as error:
            raise refusal(item, error) from None

    for wave in waves(items):
        for item, (before, after) in zip(wave, client.each(look, wave)):
            if stable_content(before) != stable_content(after):
                context.report(addon, item.key, before, after)


def _defines(definition: Key, key: Key) -> bool:
    return definition.sort == CRD and definition.name.partition(".")[2] == key.group


def apply_directly(client: Client, items: Sequence[Item], manager: str = FIELD_MANAGER) -> None:
    def send(item: Item) -> None:
        try:
            path = client.path(item.key, item.version)
            client.ask(lambda api: api.apply(path, item.body, manager=manager))
        except ApiError as error:
            raise refusal(item, error) from None

    for wave in waves(items):
        # Services with a fixed clusterIP go first, so that no other Service is allocated that address.
        first = [item for item in wave if item.key.kind == "Service" and dig(item.body, "spec", "clusterIP")]
        named = {item.key for item in first}
        client.each(send, first)
        client.each(send, [item for item in wave if item.key not in named])


def apply_all(client: Client, items: Sequence[Item], runner: Callable[[Sequence[Item]], None]) -> None:
    definitions = [item for item in items if item.key.wave == DEFINITIONS]
    runner(definitions)
    _await_definitions(client, definitions)
    runner([item for item in items if item.key.wave != DEFINITIONS])


def _await_definitions(client: Client, items: Sequence[Item]) -> None:
    """Returns once the API serves the kinds that these CRDs define."""
    pending = {item.key: item.version for item in items if item.key.sort == CRD}

    def problem() -> str:
        client.rediscover()
        live = client.read(pending)
        found = {key: _definition_problem(client, live.get(key)) for key in pending}
        for key in [key for key, text in found.items() if not text]:
            del pending[key]
        return "; ".join(f"{key} {text}" for key, text in found.items() if text)

    if pending:
        wait_for("its CRDs", problem, client.limit)


def _definition_problem(client: Client, live: Object | None) -> str:
    if live is None:
        return "does not exist"
    conditions = dig(live, "status", "conditions") or ()
    if not any(found["type"] == "Established" and found["status"] == "True" for found in conditions):
        reasons = [found.get("message", "") for found in conditions if found["status"] == "False"]
        return f"is not established ({', '.join(reasons) or 'no reason given'})"
    definition = live["spec"]
    versions = [f"{definition['group']}/{version['name']}" for version in definition["versions"] if version["served"]]
    return (
        "" if all(client.served(version, definition["names"]["kind"]) for version in versions) else "is not served yet"
    )
