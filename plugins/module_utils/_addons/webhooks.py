"""An addon's broken admission webhook can refuse every write that comes before its correction, so that goes first."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import quote

from .._base.waiting import wait_for
from .._kube.api import ApiError
from . import apply
from .client import UNANSWERED, Client
from .context import Context, made
from .objects import ADMISSION, JOB, PODS, SETTINGS, Item, Key, Object, dig, stable_content
from .record import Record

CONFIGURATIONS = {(ADMISSION, f"{kind}WebhookConfiguration") for kind in ("Validating", "Mutating")}


def correct(context: Context, record: Record, changed: Sequence[Item], manager: str) -> None:
    """Changes or deletes broken configurations, about which the API never calls a webhook.

    A webhook that works keeps its turn, which is after the pods that serve it.
    """
    client = context.client
    wanted = {item.key: item for item in changed}

    def due(key: Key) -> bool:
        return key in wanted or not any(key in keys for keys in context.wanted.values())

    versions = {key: entry.version for key, entry in record.entries.items() if key.sort in CONFIGURATIONS and due(key)}
    for key, live in client.read(versions).items():
        if not ((key in wanted or made(record.entries[key], live)) and _broken(context, live)):
            continue
        if context.check_mode:
            # The change is reported in its turn. Until then, this excuses the dry runs that the webhook refuses.
            context.touched.add(key)
            continue
        path, after = client.path(key, versions[key]), None
        if key in wanted:
            apply.apply_directly(client, [wanted[key]], manager)
            after = client.get(path)
        else:
            client.delete(path, live["metadata"]["uid"])
        if stable_content(live) != stable_content(after) and key not in context.touched:
            context.report(record.name, key, live, after)


def revive(context: Context, record: Record, items: Sequence[Item], manager: str, *, also: Sequence[Item] = ()) -> None:
    """If the addon's own webhook refuses some objects, applies the changes that it lets through and waits for it.

    Like kubectl, this goes past a refused object, as the webhook's Deployment may be behind it. `also` are only tried.
    """
    client = context.client
    own = {key: entry.version for key, entry in record.entries.items() if key.sort in CONFIGURATIONS}
    broken = [live for live in client.read(own).values() if _broken(context, live)]
    silent = [f'{UNANSWERED} "{hook["name"]}"' for live in broken for hook in live["webhooks"]]
    if not silent:
        return
    live = client.read({item.key: item.version for item in items})
    held: list[Item] = []

    def changes(item: Item) -> bool:
        try:
            before, after = apply.dry_run(client, item, live.get(item.key), manager)
        except ApiError as error:
            if any(words in str(error) for words in silent):
                held.append(item)
            return False
        return stable_content(before) != stable_content(after)

    def problem() -> str:
        try:
            apply.dry_run(client, held[0], None, manager)
        except ApiError as error:
            return str(apply.refusal(held[0], error)) if any(words in str(error) for words in silent) else ""
        return ""

    client.each(changes, also)
    changed = [item for item, differs in zip(items, client.each(changes, items)) if differs]
    first = [item for item in changed if item.key.wave in (SETTINGS, PODS) and item.key.sort != JOB]
    if not held:
        return
    if context.check_mode:
        context.touched |= {item.key for item in first}
        return
    apply.apply_directly(client, first, manager)
    wait_for("its own webhook", problem, client.limit, pause=1)


def _broken(context: Context, configuration: Object) -> bool:
    hooks = configuration.get("webhooks") or ()
    services = [dig(hook, "clientConfig", "service") for hook in hooks if hook.get("failurePolicy") != "Ignore"]
    if any(service and not _has_backend(context.client, service) for service in services):
        return True
    try:
        context.store.try_writing()
    except ApiError as error:
        return any(f'webhook "{hook["name"]}"' in str(error) for hook in hooks)
    return False


def _has_backend(client: Client, service: Object) -> bool:
    chosen = quote(f"kubernetes.io/service-name={service['name']}")
    path = f"/apis/discovery.k8s.io/v1/namespaces/{service['namespace']}/endpointslices?labelSelector={chosen}"
    endpoints = [endpoint for found in client.items(path) for endpoint in found.get("endpoints") or ()]
    return any(dig(endpoint, "conditions", "ready") is not False for endpoint in endpoints)
