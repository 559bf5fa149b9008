"""The one exception whose text is meant for the operator."""

from __future__ import annotations

import errno


class SlipwayError(Exception):
    """Says what was expected, what was found and what to do next. Shown without a traceback."""


def describe(error: Exception) -> str:
    if isinstance(error, SlipwayError):
        return str(error)
    if isinstance(error, OSError):
        remedy = " Free some space on its disk, and run again." if error.errno == errno.ENOSPC else ""
        return f"{error.filename or 'The host'}: {error.strerror or error}.{remedy}"
    return f"Slipway failed with {error!r}. Please report this fault."
