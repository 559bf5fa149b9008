"""Puts ctr, etcdctl and crictl at root's hand, unless the host has its own."""

from __future__ import annotations

import glob
import os
from collections.abc import Mapping

from .._base import files, paths
from .._base.outcome import Outcome

SEARCHED = ("/usr/local/sbin", paths.TOOL_LINKS, "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/snap/bin")


def _is_ours(path: str) -> bool:
    return os.path.islink(path) and os.readlink(path).startswith(f"{paths.TOOLS}/")


def has_own(name: str) -> bool:
    return any(os.path.exists(path := f"{place}/{name}") and not _is_ours(path) for place in SEARCHED)


def put(scripts: Mapping[str, str], outcome: Outcome, check_mode: bool) -> list[str]:
    """Returns the paths that are now in place."""
    wanted = {
        name: text
        for name, text in scripts.items()
        if not has_own(name) and (glob.glob(paths.program("*", "*", name)) or (check_mode and name != "crictl"))
    }
    for name, text in wanted.items():
        script, link = f"{paths.TOOLS}/{name}", f"{paths.TOOL_LINKS}/{name}"
        if files.read_text(script) != text or not _is_ours(link):
            outcome.change(f"link {link}")
            if not check_mode:
                files.write(script, text, 0o755)
                files.link(link, script)
    if not check_mode:
        remove(keep=wanted)
    return [f"{place}/{name}" for name in wanted for place in (paths.TOOLS, paths.TOOL_LINKS)]


def remove(keep: Mapping[str, str] | None = None) -> None:
    for link in filter(_is_ours, glob.glob(f"{paths.TOOL_LINKS}/*")):
        if os.path.basename(link) not in (keep or ()):
            files.remove(link)
