"""One step at a time on a host. A step can outlive the run that started it."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator

from . import files, paths
from .waiting import wait_for

LIMIT = 600


@contextlib.contextmanager
def host_lock(*, reading: bool = False) -> Iterator[None]:
    path = f"{paths.RUN}/lock"
    if reading and not os.path.exists(path):
        yield
        return
    files.make_directory(paths.RUN)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    def take() -> str:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if reading else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return "another run is working on this host. Run again when it has ended"
        return ""

    try:
        wait_for("this host's lock", take, LIMIT)
        yield
    finally:
        os.close(descriptor)
