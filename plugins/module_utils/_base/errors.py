"""The one exception whose text is meant for the operator."""

from __future__ import annotations


class SlipwayError(Exception):
    """Says what was expected, what was found and what to do next. Shown without a traceback."""
