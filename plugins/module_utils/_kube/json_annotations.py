"""Annotations that hold JSON. Their writers are not trusted to keep the form."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .api import Api


def read(item: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Empty unless the annotation is a JSON object."""
    try:
        value = json.loads((item["metadata"].get("annotations") or {}).get(name, "{}"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def write_on_node(api: Api, node: str, values: Mapping[str, Mapping[str, Any]]) -> None:
    """An empty value removes its annotation."""
    texts = {name: json.dumps(value, sort_keys=True) if value else None for name, value in values.items()}
    api.patch(f"/api/v1/nodes/{node}", {"metadata": {"annotations": texts}})
