"""What a step is doing at this moment, for the operator who waits for it."""

from __future__ import annotations

import contextlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

MARK = "slipway-progress "
REPORT_SECONDS = 2.0
# Longer details are left out, not cut: the controller can mask only a secret that it gets whole.
LONGEST_DETAIL = 20_000
STDERR = 2


@dataclass
class Activity:
    text: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if 0 < len(self.detail) <= LONGEST_DETAIL else self.text


# By thread, the outermost first.
_activities: dict[int, tuple[Activity, ...]] = {}


@contextlib.contextmanager
def doing(text: str, *, minor: bool = False) -> Iterator[Activity]:
    """A `minor` activity is told only if it is not part of another. Say no more than an error message may."""
    thread, activity = threading.get_ident(), Activity(text)
    outer = _activities.get(thread, ())
    _activities[thread] = outer if outer and minor else (*outer, activity)
    try:
        yield activity
    finally:
        if outer:
            _activities[thread] = outer
        else:
            del _activities[thread]


def current() -> str:
    told = (": ".join(filter(None, map(str, nested))) for nested in _activities.copy().values())
    return "; ".join(dict.fromkeys(filter(None, told)))


@contextlib.contextmanager
def repeated(act: Callable[[], None], first: float, pause: float) -> Iterator[None]:
    """Calls `act` from another thread while the block runs, and never after it."""
    ended = threading.Event()

    def repeat() -> None:
        delay = first
        while not ended.wait(delay):
            act()
            delay = pause

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def reported() -> contextlib.AbstractContextManager[None]:
    """Writes the activities to standard error, which reaches the controller while the step runs."""

    def report() -> None:
        # The write may fail: a step keeps running after its run is killed, with nobody reading.
        with contextlib.suppress(OSError):
            os.write(STDERR, f"{MARK}{json.dumps({'doing': current()})}\n".encode())

    return repeated(report, REPORT_SECONDS, REPORT_SECONDS)
