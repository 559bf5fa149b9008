"""What the cluster remembers of each addon, in ConfigMaps in kube-system.

The content is gzipped JSON. What does not fit in the first ConfigMap goes into further ones, named for the content
and written before it, so that a record is replaced whole or not at all.

A webhook or an admission policy can refuse these ConfigMaps, and the run may be bringing its correction. So a refused
record is written later in the run, unless it is a new one and no addon has a webhook or a policy.
"""

from __future__ import annotations

import base64
import contextlib
import gzip
import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Callable, TypeVar

from .._base.errors import SlipwayError
from .._base.paths import CONFIG_MAPS
from .._base.waiting import wait_for
from .._kube.api import Api, ApiError
from .client import Client
from .objects import ADMISSION, Key, Object, digest

FORMAT = 1
PREFIX = "slipway-addon-"
LABEL = "slipway.k8s/addon-record"
CONTENT = "record.json.gz"
PART_BYTES = 700 * 1024
_BY_ADMISSION = re.compile(r'(failed calling webhook "|admission webhook "|ValidatingAdmissionPolicy \').*', re.DOTALL)

T = TypeVar("T")


class _RefusedError(SlipwayError):
    """It is not an ApiError, which the client would retry."""


@dataclass(frozen=True)
class Entry:
    version: str
    created: bool
    # Empty from the moment that a run sets out to create the object until it has seen the result.
    uid: str = ""
    # Digests of the object as it was asked for, and as the API then had it. While both hold, it needs no apply.
    asked: str = ""
    seen: str = ""
    # Made beside a release: its Namespace, or a CRD from the chart's crds directory.
    beside: bool = False


@dataclass
class Record:
    name: str
    owner: str
    prune: str = "safe"
    entries: dict[Key, Entry] = field(default_factory=dict)
    manifest: list[Object] = field(default_factory=list)
    chart: dict[str, str] = field(default_factory=dict)
    # Its workloads have been seen ready since it last changed.
    settled: bool = False

    def content(self) -> Object:
        objects = [{**key._asdict(), **asdict(entry)} for key, entry in sorted(self.entries.items())]
        return {"objects": objects, "manifest": self.manifest, "chart": self.chart}


class Store:
    def __init__(self, client: Client) -> None:
        self._client = client
        # Why the record of each of these addons is yet to be written or deleted.
        self.refused: dict[str, str] = {}
        found = client.items(f"{CONFIG_MAPS}?labelSelector={LABEL}")
        self._maps = {item["metadata"]["name"]: item for item in found}
        heads = [item for item in found if item["metadata"]["labels"][LABEL] == "head"]
        self.records = {record.name: record for record in map(self._read, heads)}

    def _read(self, head: Mapping[str, Any]) -> Record:
        name, data = head["metadata"]["name"], head.get("data") or {}
        if data.get("format", "").isdigit() and int(data["format"]) > FORMAT:
            raise SlipwayError(
                f"The ConfigMap kube-system/{name} has format {data['format']}, and this Slipway knows {FORMAT}. "
                "Update the collection."
            )
        try:
            names = _part_names(name, data["digest"], int(data["parts"]))
            packed = b"".join(base64.b64decode(self._maps[part]["binaryData"][CONTENT]) for part in names)
            content = json.loads(gzip.decompress(packed))
            entries = {Key(*map(row.pop, Key._fields)): Entry(**row) for row in content["objects"]}
            settled = data["settled"] == "true"
            return Record(
                data["name"], data["owner"], data["prune"], entries, content["manifest"], content["chart"], settled
            )
        except (KeyError, ValueError, TypeError, OSError, EOFError, zlib.error):
            raise SlipwayError(
                f"The record in the ConfigMap kube-system/{name} is damaged. Delete that ConfigMap and run again. "
                "The addon's present objects will then never be pruned."
            ) from None

    def save(self, record: Record) -> None:
        """Writes nothing if the cluster has this record already."""
        self.records[record.name] = record
        self._store(record.name)
        admitting = any(key.group == ADMISSION for other in self.records.values() for key in other.entries)
        if record.name in self.refused and PREFIX + record.name not in self._maps and not admitting:
            # What a new addon created without a record would never be pruned.
            self._await([record.name], "Nothing of the addon was applied.")

    def forget(self, name: str) -> None:
        del self.records[name]
        self._store(name)

    def tidy(self) -> None:
        """Deletes further parts of a record whose first ConfigMap a killed run never wrote."""
        for name in {item.get("data", {}).get("name") for item in self._maps.values()} - set(self.records):
            with self._deferring(name):
                self._delete_parts(name, [])

    def flush(self) -> None:
        """Waits until the cluster has taken the records that it refused."""
        try:
            self._await(list(self.refused), "An object that was created meanwhile will not be pruned.")
        except SlipwayError as error:
            raise SlipwayError(f"Addon {', '.join(self.refused)}: {error}") from None

    def _await(self, names: Sequence[str], consequence: str) -> None:
        def problem() -> str:
            for name in names:
                self._store(name)
            return next((self.refused[name] for name in names if name in self.refused), "")

        try:
            wait_for("it to be accepted", problem, self._client.limit, pause=1)
        except SlipwayError as error:
            raise SlipwayError(
                f"its record, a ConfigMap in kube-system, cannot be written. {error} {consequence} "
                "Correct that webhook or policy, or leave kube-system out of it, and run again."
            ) from None

    def try_writing(self) -> None:
        """A dry run, which raises what a new record would meet."""
        name = f"{PREFIX}dry.run"
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {LABEL: "part"}}}
        self._client.api.apply(f"{CONFIG_MAPS}/{name}", body, dry_run=True)

    @contextlib.contextmanager
    def _deferring(self, name: str) -> Iterator[None]:
        try:
            yield
        except _RefusedError as error:
            self.refused[name] = str(error)
        else:
            self.refused.pop(name, None)

    def _ask(self, request: Callable[[Api], T]) -> T:
        def once(api: Api) -> T:
            try:
                return request(api)
            except ApiError as error:
                if found := _BY_ADMISSION.search(str(error)):
                    raise _RefusedError(found[0]) from None
                raise

        return self._client.ask(once)

    def _store(self, name: str) -> None:
        with self._deferring(name):
            if name in self.records:
                self._put(self.records[name])
            else:
                self._delete(PREFIX + name)
                self._delete_parts(name, [])

    def _put(self, record: Record) -> None:
        name, content = PREFIX + record.name, record.content()
        stored = self._maps.get(name, {}).get("data", {})
        data = {
            "format": str(FORMAT),
            "name": record.name,
            "owner": record.owner,
            "prune": record.prune,
            "settled": str(record.settled).lower(),
            "digest": digest(content),
        }
        if any(stored.get(key) != value for key, value in data.items()):
            packed = gzip.compress(json.dumps(content).encode(), compresslevel=6, mtime=0)
            chunks = [packed[start : start + PART_BYTES] for start in range(0, len(packed), PART_BYTES)]
            stored = {**data, "parts": str(len(chunks))}
            for part, chunk in reversed(list(zip(_part_names(name, data["digest"], len(chunks)), chunks))):
                self._write(part, chunk, stored if part == name else {"name": record.name})
        self._delete_parts(record.name, _part_names(name, data["digest"], int(stored["parts"])))

    def _write(self, name: str, chunk: bytes, data: Mapping[str, str]) -> None:
        labels = {LABEL: "head" if "format" in data else "part"}
        body = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name, "labels": labels},
            "data": data,
            "binaryData": {CONTENT: base64.b64encode(chunk).decode()},
        }
        self._maps[name] = self._ask(lambda api: api.apply(f"{CONFIG_MAPS}/{name}", body))

    def _delete_parts(self, addon: str, kept: list[str]) -> None:
        for name, item in list(self._maps.items()):
            if item.get("data", {}).get("name") == addon and name not in kept:
                self._delete(name)

    def _delete(self, name: str) -> None:
        self._ask(lambda api: api.delete(f"{CONFIG_MAPS}/{name}", {"propagationPolicy": "Background"}))
        self._maps.pop(name, None)


def _part_names(head: str, content_digest: str, count: int) -> list[str]:
    return [head, *(f"{head}.{content_digest}.{number}" for number in range(1, count))]
