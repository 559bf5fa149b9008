"""Builds that happen once. An interrupted one starts again; finished ones are kept."""

from __future__ import annotations

import hashlib
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from .layout import CACHE
from .system import LabError, remove_tree, say, tail, with_proxies

_LOG = CACHE / "build.log"
_PROGRESS_SECONDS = 10


def cached(name: str, what: str, build: Callable[[Path], None], *inputs: object) -> Path:
    """The directory that `build` fills. It is built again when `inputs` differ."""
    final = CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:10]}"
    if not final.exists():
        say(f"building {what} (once)")
        started = time.monotonic()
        partial = CACHE / "partial"
        remove_tree(partial)
        partial.mkdir(parents=True)
        build(partial)
        partial.rename(final)
        say(f"  done in {time.monotonic() - started:.0f} s")
    return final


def slow(*argv: str | Path) -> None:
    """Runs a long command and shows its progress. Its mounts and children end with it."""
    contained = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with _LOG.open("w") as log:
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *contained, *argv],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=with_proxies(),
        )
    try:
        while process.poll() is None:
            try:
                process.wait(_PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                say(f"  {tail(_LOG, 1)[:100] or 'still working'}")
    finally:
        process.kill()
        process.wait()
    if process.returncode:
        raise LabError(f"The build failed; run the command again to resume. The end of {_LOG}:\n{tail(_LOG)}")
