"""Where an air-gap bundle keeps what addons would fetch."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from typing import Any

FOLDER = "addons"


def _place(directory: str | os.PathLike[str], suffix: str, *parts: str) -> str:
    # A login may differ between the site that makes a bundle and the one that uses it.
    bare = [re.sub(r"(?<=://)[^/]*@", "", part) for part in parts]
    hint = re.sub(r"[^\w-]+", "-", os.path.basename(bare[0].partition("?")[0]).removesuffix(suffix))[:40]
    digest = hashlib.sha256("\n".join(bare).encode()).hexdigest()[:16]
    return os.path.join(os.path.abspath(os.path.expanduser(directory)), FOLDER, f"{hint}-{digest}{suffix}")


def manifest(directory: str | os.PathLike[str], url: str) -> str:
    return _place(directory, ".yaml", url)


def chart(directory: str | os.PathLike[str], wanted: Mapping[str, Any]) -> str:
    return _place(directory, ".tgz", wanted["chart"], wanted["repo"].rstrip("/"), wanted["version"])
