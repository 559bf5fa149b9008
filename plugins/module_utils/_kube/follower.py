"""Following one collection of the API by list and watch."""

from __future__ import annotations

import os
import random
import threading
from collections.abc import Callable, Mapping
from typing import Any

from .api import Api, ApiError

FIRST_DELAY = 0.2
LONGEST_DELAY = 2.0
LONGEST_RETRY_AFTER = 30
# A fresh list now and then bounds the life of anything that a watch missed.
WATCHES_PER_LIST = 10
# Parsed Nodes are large, and Python keeps the memory that one page of them took.
PAGE_SIZE = 20
EXPIRED = 410


def key_of(item: Mapping[str, Any]) -> str:
    metadata = item["metadata"]
    return f"{metadata['namespace']}/{metadata['name']}" if "namespace" in metadata else str(metadata["name"])


class Follower:
    """Keeps a summary of each object, and calls `notify` only when a summary or the problem changes.

    The keys are `name` or `namespace/name`. An object whose summary is None is left out.
    `objects` is None until the first list, and keeps its last value while the API is away.
    It is replaced, never modified, so other threads read it without a lock.
    """

    def __init__(
        self,
        api: Mapping[str, Any],
        path: str,
        summarise: Callable[[Mapping[str, Any]], Any],
        notify: Callable[[], None],
    ) -> None:
        self.objects: dict[str, Any] | None = None
        self.problem = ""
        self._api = Api(api["url"], api["ca_file"], api["cert_file"], api.get("key_file"))
        self._cert_file = api["cert_file"]
        self._path = path
        self._summarise = summarise
        self._notify = notify
        self._watch_refused = False

    def start(self, stop: threading.Event) -> Follower:
        threading.Thread(target=self.run, args=(stop,), daemon=True).start()
        return self

    def run(self, stop: threading.Event) -> None:
        delay = FIRST_DELAY
        while not stop.is_set():
            if not os.path.exists(self._cert_file):
                self._publish(self.objects, f"Waiting for the kubelet's certificate, {self._cert_file}.")
                stop.wait(FIRST_DELAY)
                continue
            asked = 0
            try:
                version = self._list()
                for __ in range(WATCHES_PER_LIST):
                    version = self._watch(version)
                    delay = FIRST_DELAY
                    if stop.wait(delay):
                        return
            except ApiError as error:
                asked = min(error.retry_after, LONGEST_RETRY_AFTER)
                if error.status != EXPIRED:
                    self._publish(self.objects, str(error))
            except Exception as error:  # A thread that died would leave the service running, and blind.
                self._publish(self.objects, f"Cannot follow {self._path}: {error!r}")
            # Every node loses a restarting API server at the same moment. They must not all list at the next one.
            stop.wait(max(delay, asked) * random.uniform(1, 2))
            delay = min(delay * 2, LONGEST_DELAY)

    def _list(self) -> str:
        objects: dict[str, Any] = {}
        try:
            for page in self._api.pages(self._path, PAGE_SIZE):
                version = page["metadata"]["resourceVersion"]
                summaries = ((key_of(item), self._summarise(item)) for item in page.get("items") or [])
                objects.update((key, summary) for key, summary in summaries if summary is not None)
        finally:
            self._api.close()
        # If only the watch is refused, a good list must not make that problem come and go.
        self._publish(objects, self.problem if self._watch_refused else "")
        return str(version)

    def _watch(self, version: str) -> str:
        self._watch_refused = False
        try:
            for event in self._api.watch(self._path, version):
                version = event["object"]["metadata"]["resourceVersion"]
                self._publish(self._after(event), "")
        except ApiError as error:
            self._watch_refused = error.status == 403
            raise
        self._publish(self.objects, "")
        return version

    def _after(self, event: Mapping[str, Any]) -> dict[str, Any]:
        objects = self.objects or {}
        if event["type"] == "BOOKMARK":
            return objects
        key = key_of(event["object"])
        summary = None if event["type"] == "DELETED" else self._summarise(event["object"])
        if summary == objects.get(key):
            return objects
        changed = {**objects, key: summary}
        if summary is None:
            del changed[key]
        return changed

    def _publish(self, objects: dict[str, Any] | None, problem: str) -> None:
        if (objects, problem) != (self.objects, self.problem):
            self.objects, self.problem = objects, problem
            self._notify()
