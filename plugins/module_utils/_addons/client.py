"""The API as addons need it: any kind of object, many at once, with patience."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, NamedTuple, TypeVar
from urllib.parse import quote

from .._base.errors import SlipwayError
from .._kube.access import PASSING, admin_api
from .._kube.api import Api, ApiError
from .._model.access import Access
from .objects import CRD, Item, Key, Object, dig, group_of, is_object, item_of

T = TypeVar("T")
R = TypeVar("R")

WORKERS = 8
# An admission webhook may take 30 s.
REQUEST_SECONDS = 35
# From this many objects of one kind and namespace, a list is cheaper than asking for each.
WORTH_A_LIST = 10
# The API answers HTTP 500 to an object that does not fit its schema, and 409 to a stale UID.
_FINAL = ("failed to create typed", "failed to create manager", "Precondition failed")
# How the API says that an admission webhook did not answer.
UNANSWERED = "failed calling webhook"
# A new Namespace gets its default account, and a new quota its status, a moment after it is made.
_EARLY = ("error looking up service account", "status unknown for quota")


class Kind(NamedTuple):
    plural: str
    namespaced: bool


def passes(error: ApiError) -> bool:
    if error.status in PASSING:
        return not any(words in str(error) for words in _FINAL)
    return any(words in str(error) for words in _EARLY)


class Client:
    def __init__(self, access: Access, limit: float) -> None:
        self.access, self.limit = access, limit
        self._local = threading.local()
        self._opened: list[Api] = []
        self._pool = ThreadPoolExecutor(WORKERS)
        self._served: dict[str, dict[str, Kind]] = {}
        self._declared: dict[tuple[str, str], Kind] = {}

    def close(self) -> None:
        self._pool.shutdown()
        for api in self._opened:
            api.close()

    @property
    def api(self) -> Api:
        """This thread's connection."""
        if not hasattr(self._local, "api"):
            self._local.api = admin_api(self.access)
            self._local.api.timeout = REQUEST_SECONDS
            self._opened.append(self._local.api)
        api: Api = self._local.api
        return api

    def ask(self, request: Callable[[Api], R]) -> R:
        """Retries an idempotent request while its error is transient."""
        deadline = time.monotonic() + self.limit
        while True:
            try:
                return request(self.api)
            except ApiError as error:
                if not passes(error):
                    raise
                if time.monotonic() >= deadline:
                    raise ApiError(f"{error} (tried for {self.limit:.0f} s)", error.status) from None
            time.sleep(0.5)

    def get(self, path: str) -> Object | None:
        return self.ask(lambda api: api.get(path))

    def items(self, path: str) -> list[Object]:
        return self.ask(lambda api: [item for page in api.pages(path, 500) for item in page.get("items") or ()])

    def delete(self, path: str, uid: str = "") -> bool:
        options = {"propagationPolicy": "Background", **({"preconditions": {"uid": uid}} if uid else {})}
        try:
            return self.ask(lambda api: api.delete(path, options))
        except ApiError as error:
            if "Precondition failed" in str(error):
                return False
            raise

    def each(self, work: Callable[[T], R], things: Iterable[T]) -> list[R]:
        """Starts no more work after a failure, so that timeouts do not add up, and waits for what has started."""
        failures: list[Exception] = []

        def guarded(thing: T) -> Any:
            try:
                return None if failures else work(thing)
            except Exception as error:
                return failures.append(error)

        results = list(self._pool.map(guarded, things))
        if failures:
            raise failures[0]
        return results

    def declare(self, bodies: Iterable[Object]) -> None:
        """Learns kinds from CRDs that may not be in the cluster yet."""
        for body in bodies:
            if (group_of(body["apiVersion"]), body["kind"]) == CRD:
                group, kind, plural = (
                    str(dig(body, "spec", *path)) for path in (["group"], ["names", "kind"], ["names", "plural"])
                )
                self._declared[group, kind] = Kind(plural, dig(body, "spec", "scope") == "Namespaced")

    def rediscover(self) -> None:
        self._served = {}

    def served(self, version: str, kind: str) -> Kind | None:
        if version not in self._served:
            resources = (self.get(_root(version)) or {}).get("resources") or ()
            self._served[version] = {
                found["kind"]: Kind(found["name"], found["namespaced"])
                for found in resources
                if "/" not in found["name"]
            }
        return self._served[version].get(kind)

    def kind(self, version: str, kind: str) -> Kind | None:
        return self.served(version, kind) or self._declared.get((group_of(version), kind))

    def version_serving(self, key: Key, recorded: str) -> str | None:
        """The version under which an object was recorded may have been retired since."""
        if self.served(recorded, key.kind):
            return recorded
        versions = (self.get(f"/apis/{key.group}") or {}).get("versions", ()) if key.group else ()
        return next((found["groupVersion"] for found in versions if self.served(found["groupVersion"], key.kind)), None)

    def item(self, body: Any, namespace: str, origin: str = "") -> Item:
        if not is_object(body):
            raise SlipwayError(f"{origin or 'An object'} lacks apiVersion, kind or metadata.name.")
        kind = self.kind(body["apiVersion"], body["kind"])
        return item_of(body, namespace, kind.namespaced if kind else None, origin)

    def path(self, key: Key, version: str) -> str:
        return f"{self._collection(key, version)}/{quote(key.name, safe=':')}"

    def _collection(self, key: Key, version: str) -> str:
        kind = self.kind(version, key.kind)
        if kind is None:
            raise ApiError(f"the cluster has no kind {key.kind} in {version}", 404)
        namespace = f"/namespaces/{quote(key.namespace, safe='')}" if key.namespace else ""
        return f"{_root(version)}{namespace}/{kind.plural}"

    def read(self, wanted: Mapping[Key, str]) -> dict[Key, Object]:
        """Of the given objects, each with its apiVersion, those that exist."""
        collections: dict[str, list[Key]] = {}
        for key, version in wanted.items():
            if self.served(version, key.kind):
                collections.setdefault(self._collection(key, version), []).append(key)
        batches = [
            (path, batch)
            for path, keys in collections.items()
            for batch in ([keys] if len(keys) >= WORTH_A_LIST else [[key] for key in keys])
        ]

        def fetch(batch: tuple[str, Sequence[Key]]) -> list[tuple[Key, Object | None]]:
            path, keys = batch
            if len(keys) > 1:
                named = {body["metadata"]["name"]: body for body in self.items(path)}
                return [(key, named.get(key.name)) for key in keys]
            try:
                return [(keys[0], self.get(self.path(keys[0], wanted[keys[0]])))]
            except ApiError as error:
                # No object has such a name. The apply will say so.
                if error.status == 400:
                    return []
                raise

        return {key: body for found in self.each(fetch, batches) for key, body in found if body}


def _root(version: str) -> str:
    return f"/{'apis' if '/' in version else 'api'}/{quote(version)}"
