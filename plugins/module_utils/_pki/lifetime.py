"""When a certificate is due. Times are in seconds."""

from __future__ import annotations

DAY = 24 * 3600
YEAR = 365 * DAY
# The part of its lifetime that a certificate has left when it is renewed. A run waits longer than the server's
# own service, and so finds nothing to do while that works.
BY_SERVICE = 1 / 2
BY_RUN = 1 / 4
ON_DEMAND = float("inf")
CLOCK_SLACK = 300


def is_due(end: float, lifetime: float, part: float, now: float, slack: float = CLOCK_SLACK) -> bool:
    """Also one that ends too late: the lifetime has been shortened, or it was issued while the clock was ahead."""
    return not lifetime * part < end - now <= lifetime + slack
