"""When a certificate is due. Times are in seconds."""

from __future__ import annotations

DAY = 24 * 3600
YEAR = 365 * DAY
# The fraction of its lifetime that a certificate has left when it is renewed. A run renews later than the server's own
# service does, so it finds nothing to do while that service works.
BY_SERVICE = 1 / 2
BY_RUN = 1 / 4
ON_DEMAND = float("inf")
CLOCK_SLACK = 300


def is_due(end: float, lifetime: float, part: float, now: float, slack: float = CLOCK_SLACK) -> bool:
    """Also true if it expires too late: the lifetime was shortened, or it was issued while the clock was ahead."""
    return not lifetime * part < end - now <= lifetime + slack
