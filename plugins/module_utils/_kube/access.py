"""How a step on a server reaches the API."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable, TypeVar

from .._base.paths import Layout
from .._base.waiting import Hopeless, wait_for
from .api import Api, ApiError

T = TypeVar("T")
# No answer, a lost race with another writer, or a server that is busy or on its way up.
PASSING = (0, 409, 429, 500, 502, 503, 504)


def admin_api(access: Mapping[str, Any]) -> Api:
    layout = Layout(access["data_dir"])
    return Api(access["api_url"], layout.key("ca.crt"), layout.leaf("admin.crt"), layout.leaf("admin.key"))


def patiently(what: str, attempt: Callable[[], T], limit: float) -> T:
    """Repeat an idempotent piece of work while the API's trouble is of a kind that passes."""
    results: list[T] = []

    def problem() -> str:
        try:
            results.append(attempt())
        except ApiError as error:
            if error.status not in PASSING:
                raise Hopeless(str(error)) from None
            return str(error)
        return ""

    wait_for(what, problem, limit)
    return results[0]
