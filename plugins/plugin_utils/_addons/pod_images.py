"""The images that an addon's objects name."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils._base.errors import SlipwayError
from . import documents

CONTAINER_LISTS = ("containers", "initContainers")


def images_in(value: Any) -> Iterator[str]:
    """Of pods, wherever an object has their template. A ConfigMap may hold one as text."""
    if isinstance(value, list):
        for item in value:
            yield from images_in(item)
    elif isinstance(value, dict) and value.get("kind") == "ConfigMap":
        for text in value["data"].values() if isinstance(value.get("data"), dict) else ():
            yield from _images_in_text(text)
    elif isinstance(value, dict) and value.get("kind") != "CustomResourceDefinition":
        for key, item in value.items():
            containers = item if key in CONTAINER_LISTS and isinstance(item, list) else ()
            named = (container.get("image") for container in containers if isinstance(container, dict))
            yield from (image for image in named if image and isinstance(image, str))
            yield from images_in(item)


def _images_in_text(text: Any) -> list[str]:
    try:
        found = documents.read(text, "", []) if isinstance(text, str) and "containers" in text else []
    except SlipwayError:
        return []
    pods = [value for __, value in found if isinstance(value, dict) and value.get("kind") == "Pod"]
    return [image for image in images_in(pods) if not set(image) & set("${ ")]
