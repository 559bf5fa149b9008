"""Places for secrets that another program must read, which a killed run does not leave on the controller's disk."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator

SHARED_MEMORY = "/dev/shm"


@contextlib.contextmanager
def file(content: bytes) -> Iterator[str]:
    """A path that lasts as long as the block, or this process. Empty on a system other than Linux."""
    if not os.path.isdir("/proc/self/fd"):
        yield ""
        return
    # Not every build of Python has memfd_create. The other file has no name either.
    with open(os.memfd_create("slipway"), "wb") if hasattr(os, "memfd_create") else tempfile.TemporaryFile() as stream:
        os.fchmod(stream.fileno(), 0o600)
        stream.write(content)
        stream.flush()
        yield f"{os.path.realpath('/proc/self')}/fd/{stream.fileno()}"


@contextlib.contextmanager
def directory() -> Iterator[str]:
    """A private directory that lasts as long as the block, or this process. It is in memory if the system allows."""
    place = SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="slipway-", dir=place) as path:
        # The shell's input ends when this process does, and signals to this process's group do not reach it.
        argv = ["/bin/sh", "-c", 'read -r line; command -p rm -rf -- "$0"', path]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True):
            yield path
