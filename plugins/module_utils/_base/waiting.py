"""Waits with a limit."""

from __future__ import annotations

import time
from typing import Callable

from .errors import SlipwayError
from .progress import doing


class PermanentError(SlipwayError):
    """More waiting would not help."""


def wait_for(what: str, problem: Callable[[], str], limit: float, pause: float = 0.3) -> None:
    """Return once `problem` has none to report. An error that it raises counts as a problem."""
    deadline = time.monotonic() + limit
    with doing(f"waiting for {what}") as activity:
        while True:
            try:
                last = problem()
            except PermanentError:
                raise
            except SlipwayError as error:
                last = str(error)
            if not last:
                return
            if time.monotonic() >= deadline:
                raise SlipwayError(f"Waited {limit:.0f} s for {what}: {last.rstrip('.')}.")
            activity.detail = last
            time.sleep(pause)
