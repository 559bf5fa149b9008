"""Places for secrets that another program must read, which a killed run does not leave on the controller's disk."""

from __future__ import annotations

import contextlib
import os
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


def directory() -> tempfile.TemporaryDirectory[str]:
    """A private directory, which is in memory if the system has a place for that."""
    return tempfile.TemporaryDirectory(
        prefix="slipway-", dir=SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else None
    )
