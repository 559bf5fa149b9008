"""Corrects or removes an addon's broken admission webhook ahead of its turn, as it can refuse every write before that.

The API never calls a webhook about a webhook configuration, so these writes always get through.
"""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import quote

from .._kube.api import ApiError
from . import apply
from .client import Client
from .context import Context, made
from .objects import Item, Key, Object, dig, stable_content
from .record import Record

CONFIGURATIONS = {
    ("admissionregistration.k8s.io", f"{kind}WebhookConfiguration") for kind in ("Validating", "Mutating")
}


def correct(context: Context, record: Record, changed: Sequence[Item], manager: str) -> None:
    """A webhook that works keeps its turn, which is after the pods that serve it."""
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
