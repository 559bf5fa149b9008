"""The names of container images, and the kinds of archive that hold them."""

from __future__ import annotations

import bz2
import gzip
import re
from collections.abc import Callable, Mapping
from typing import Any

OPENERS: Mapping[str, Callable[..., Any]] = {
    ".tar": open,
    ".tar.gz": gzip.open,
    ".tgz": gzip.open,
    ".tar.bz2": bz2.open,
    ".tbz": bz2.open,
}


def qualified(image: str) -> str:
    first, slash, __ = image.partition("/")
    if first in ("docker.io", "index.docker.io"):
        return qualified(image.partition("/")[2])
    if slash and ("." in first or ":" in first or first == "localhost"):
        return image
    return f"docker.io/{image}" if slash else f"docker.io/library/{image}"


def canonical(image: str) -> str:
    """The name that containerd looks an image up by: a digest replaces the tag."""
    name, at, digest = qualified(image).partition("@")
    repository = re.sub(r":[\w.-]+$", "", name)
    return f"{repository}@{digest}" if at else name if name != repository else f"{name}:latest"
