"""A finished step leaves a stamp, so that one survey can tell that the step has nothing to do."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterable
from typing import Any

from . import files
from .paths import Layout

LARGEST_HASHED = 1 << 20
ABSENT = "absent"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def fingerprint(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ABSENT
    if status.st_size > LARGEST_HASHED:
        return f"{status.st_mode:o} {status.st_size} {status.st_mtime_ns}"
    content = hashlib.sha256(files.read_bytes(path) or b"").hexdigest()
    return f"{status.st_mode:o} {status.st_uid}:{status.st_gid} {content}"


def leave(
    layout: Layout,
    step: str,
    wanted: Any,
    unchanged: Iterable[str],
    present: Iterable[str] = (),
    until: float | None = None,
) -> None:
    """The stamp holds while `unchanged` files stay as they are, `present` ones exist and `until` is not reached."""
    stamp = {
        "digest": digest(wanted),
        "unchanged": {path: fingerprint(path) for path in unchanged},
        "present": sorted(present),
        "until": until,
    }
    files.write_json(path_of(layout, step), stamp)


def path_of(layout: Layout, step: str) -> str:
    return f"{layout.stamps}/{step}.json"


def recorded(layout: Layout, step: str) -> dict[str, str]:
    """The fingerprints that the step last left."""
    return files.read_whole_json(path_of(layout, step), {}).get("unchanged", {})


def written(layout: Layout, step: str) -> list[str]:
    """The files that were there when the step last ended."""
    return [path for path, value in recorded(layout, step).items() if value != ABSENT]


def required(layout: Layout, step: str) -> list[str]:
    """The paths that only have to exist."""
    return files.read_whole_json(path_of(layout, step), {}).get("present", [])


def holding(layout: Layout) -> dict[str, str]:
    """The digest of each step whose stamp still holds."""
    found = {}
    for name in os.listdir(layout.stamps) if os.path.isdir(layout.stamps) else ():
        if name.endswith(".json"):
            stamp = files.read_whole_json(f"{layout.stamps}/{name}", {})
            if (
                stamp
                and all(fingerprint(path) == value for path, value in stamp["unchanged"].items())
                and all(map(os.path.exists, stamp["present"]))
                and (stamp["until"] is None or time.time() < stamp["until"])
            ):
                found[name[: -len(".json")]] = stamp["digest"]
    return found
