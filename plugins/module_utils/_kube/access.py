"""How a step on a server reaches the API."""

from __future__ import annotations

from typing import Callable, TypeVar

from .._base import paths
from .._base.paths import Layout
from .._base.waiting import PermanentError, wait_for
from .._model.access import Access, KubeletAccess
from .api import Api, ApiError

T = TypeVar("T")
# Transient errors: no answer, a conflict with another writer, or a server that is busy or starting.
PASSING = (0, 409, 429, 500, 502, 503, 504)
NO_SPACE = "database space exceeded"
FULL = (
    "etcd has reached its quota and refuses writes (the alarm NOSPACE). Delete objects, or raise quota-backend-bytes "
    "in etcd-arg, and run site.yml with every server."
)


def admin_api(access: Access) -> Api:
    layout = access.layout
    return Api(access.api_url, layout.key("ca.crt"), layout.leaf("admin.crt"), layout.leaf("admin.key"))


def patiently(what: str, attempt: Callable[[], T], limit: float) -> T:
    """Retry idempotent work while the API's errors are transient."""
    results: list[T] = []

    def problem() -> str:
        try:
            results.append(attempt())
        except ApiError as error:
            if NO_SPACE in str(error):
                raise PermanentError(FULL) from None
            if error.status not in PASSING:
                raise PermanentError(str(error)) from None
            return str(error)
        return ""

    wait_for(what, problem, limit)
    return results[0]


def api_of(access: Access | KubeletAccess) -> Api:
    if isinstance(access, Access):
        return admin_api(access)
    return Api(access.api_url, Layout(access.data_dir).node_ca, paths.KUBELET_CLIENT)
