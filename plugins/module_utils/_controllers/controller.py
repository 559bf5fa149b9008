"""What the controllers share: following objects, writing only while leading, and Events."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from .._base.errors import SlipwayError, describe
from .._base.journal import say
from .._kube.access import admin_api
from .._kube.api import ApiError
from .._kube.follower import Follower
from .._model.access import Access

RESYNC_SECONDS = 60
RETRY_SECONDS = 1
# The API keeps an Event for an hour.
REPEAT_SECONDS = 1800
LONGEST_MESSAGE = 1000
# The object has changed or gone. A follower is about to say so.
_OVERTAKEN = (404, 409)


class Subject(NamedTuple):
    """The object that an Event is about."""

    kind: str
    namespace: str
    name: str
    uid: str


def connection(access: Access) -> dict[str, str]:
    """As a Follower takes it."""
    layout = access.layout
    files = {"ca_file": layout.key("ca.crt"), "cert_file": layout.leaf("admin.crt")}
    return {"url": access.api_url, **files, "key_file": layout.leaf("admin.key")}


class Controller:
    """A subclass follows objects, and its `reconcile` is called whenever their summaries change."""

    name = ""
    # Until the next round, unless an object changes sooner.
    pause: float = RESYNC_SECONDS

    def __init__(self, access: Access, leading: Callable[[], bool], stop: threading.Event) -> None:
        self.api = admin_api(access)
        self._access, self._leading, self._stop = access, leading, stop
        self._wake = threading.Event()
        self._followers: list[Follower] = []
        self._problem = ""
        self._said: dict[tuple[Subject, str, str], float] = {}
        self._written: dict[str, str] = {}

    def follow(self, path: str, summarise: Callable[[Mapping[str, Any]], Any]) -> Follower:
        self._followers.append(Follower(connection(self._access), path, summarise, self._wake.set))
        return self._followers[-1]

    def reconcile(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        for follower in self._followers:
            follower.start(self._stop)
        logged, forget_at = "", 0.0
        while not self._stop.is_set():
            self._wake.clear()
            if time.monotonic() > forget_at:
                self._written, forget_at = {}, time.monotonic() + RESYNC_SECONDS
            self._problem = next((follower.problem for follower in self._followers if follower.problem), "")
            try:
                if not self._problem and all(follower.objects is not None for follower in self._followers):
                    self.reconcile()
            except Exception as error:  # A thread that died would leave this server leading, and idle.
                self._problem = describe(error)
            if self._problem and self._problem != logged:
                say(f"{self.name}: {self._problem}")
            logged = self._problem
            self._wake.wait(RETRY_SECONDS if self._problem else self.pause)
        self.api.close()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """A write that the API refuses is tried again, and does not hold up those to other objects."""
        if self._stop.is_set() or not self._leading():
            raise SlipwayError("This server no longer leads.")
        try:
            yield
        except ApiError as error:
            if not error.status:
                raise
            if error.status not in _OVERTAKEN:
                self._problem = str(error)

    def write_once(self, uid: str, version: str, write: Callable[[], Any]) -> None:
        """Until a follower has seen the result, later rounds still find the version that called for the write."""
        if self._written.get(uid) != version:
            with self.writing():
                write()
                self._written[uid] = version

    def warn(self, warnings: Mapping[Subject, tuple[str, str]]) -> None:
        """Takes all that hold now, each with its reason and message, and makes an Event of those that are new."""
        now, current = time.monotonic(), [(subject, *warning) for subject, warning in warnings.items()]
        self._said = {key: self._said[key] for key in current if key in self._said}
        for key in current:
            if key not in self._said or now - self._said[key] > REPEAT_SECONDS:
                with self.writing():
                    self._event(*key)
                # Also after a refusal, as a namespace that is being deleted takes no Event.
                self._said[key] = now

    def _event(self, subject: Subject, reason: str, message: str) -> None:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        event = {
            "metadata": {"name": f"{subject.name[:200].rstrip('.-')}.{time.time_ns():x}"},
            "involvedObject": {"apiVersion": "v1", **subject._asdict()},
            "type": "Warning",
            "reason": reason,
            "message": message[:LONGEST_MESSAGE],
            "source": {"component": self.name},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        self.api.create(f"/api/v1/namespaces/{subject.namespace or 'default'}/events", event)
