"""Polling with a limit."""

import time


def until(what, condition, seconds=60, pause=0.3):
    """The first true value of `condition`. While things start it may raise, which counts as not yet."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            last = condition()
            if last:
                return last
        except Exception as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {seconds:.0f} s for {what}. Last: {last!r}")
        time.sleep(pause)
