"""Tells the operator what a long task is doing, with no remote call of its own."""

from __future__ import annotations

import contextlib
import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

from ansible.utils.display import Display

from ...module_utils._base import progress

FIRST_SECONDS, PAUSE_SECONDS = 8.0, 10.0
LONGEST_LINE = 300
REPORT = re.compile(rf'{progress.MARK}(\{{"doing": .*"\}})\r?$', re.MULTILINE)


def line(host: str, seconds: float, text: str) -> str:
    """`text` has been masked. It comes from a host, so it may not steer the terminal."""
    plain = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return f"{host}, {seconds:.0f} s: {plain if len(plain) <= LONGEST_LINE else plain[:LONGEST_LINE] + '...'}"


def last_report(output: str) -> str | None:
    for found in reversed(REPORT.findall(output)):
        with contextlib.suppress(ValueError):
            return str(json.loads(found)["doing"])
    return None


def ticking(host: str, task: str, mask: Callable[[str], str]) -> contextlib.AbstractContextManager[None]:
    """Where neither the controller nor the host has said more, the line names the task."""
    started = time.monotonic()

    def tick() -> None:
        Display().display(line(host, time.monotonic() - started, mask(progress.current() or task)))

    return progress.repeated(tick, FIRST_SECONDS, PAUSE_SECONDS)


@contextlib.contextmanager
def listening() -> Iterator[None]:
    """Makes what a module reports during the block an activity of this process.

    Ansible gives a command's output only at its end. But its ssh connection hands each piece, as it arrives, to the
    display's `debug`. Other connections are not heard.
    """
    display = Display()
    debug = display.debug
    with progress.doing("") as activity:

        def hear(msg: str, *arguments: Any, **keywords: Any) -> None:
            if progress.MARK in msg and (report := last_report(msg)) is not None:
                activity.text = report
            debug(msg, *arguments, **keywords)

        display.debug = hear
        try:
            yield
        finally:
            display.debug = debug
