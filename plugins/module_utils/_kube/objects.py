"""Applies Slipway's own API objects server-side, and says what changed."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from .._base.outcome import Outcome
from .api import Api, ApiError

_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "creationTimestamp", "uid")


def path_of(item: Mapping[str, Any]) -> str:
    version, metadata = item["apiVersion"], item["metadata"]
    namespace = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    plural = re.sub("y$", "ie", re.sub("s$", "se", item["kind"].lower())) + "s"
    return f"/{'apis' if '/' in version else 'api'}/{version}{namespace}/{plural}/{metadata['name']}"


def label_of(item: Mapping[str, Any]) -> str:
    return f"{item['kind']} {item['metadata']['name']}"


def apply(api: Api, item: Mapping[str, Any], outcome: Outcome, check_mode: bool) -> bool:
    path = path_of(item)
    live = api.get(path)
    try:
        before, after = _text(live), _text(api.apply(path, item, dry_run=check_mode))
    except ApiError as error:
        # Webhooks see even an apply that changes nothing. The run must get on to the addon that corrects a broken one.
        if "webhook" in str(error) and _holds(live, item):
            return False
        raise
    if before == after:
        return False
    outcome.change(label_of(item), *(() if item["kind"] == "Secret" else (before, after)))
    return True


def delete(api: Api, item: Mapping[str, Any], outcome: Outcome, check_mode: bool) -> None:
    if api.get(path_of(item)) is not None:
        outcome.change(f"delete {label_of(item)}")
        if not check_mode:
            api.delete(path_of(item))


def _holds(live: Any, wanted: Any) -> bool:
    if isinstance(live, Mapping) and isinstance(wanted, Mapping):
        return all(_holds(live.get(key), value) for key, value in wanted.items())
    return bool(live == wanted)


def _text(item: Mapping[str, Any] | None) -> str:
    if item is None:
        return ""
    metadata = {key: value for key, value in item["metadata"].items() if key not in _BOOKKEEPING}
    return json.dumps({**item, "metadata": metadata, "status": None}, indent=2, sort_keys=True) + "\n"
