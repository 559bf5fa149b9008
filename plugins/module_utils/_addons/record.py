"""What the cluster remembers of each addon, in ConfigMaps in kube-system.

The content is gzipped JSON. What does not fit in the first ConfigMap goes into further ones, named for the content
and written before it, so that a record is replaced whole or not at all.
"""

from __future__ import annotations

import base64
import gzip
import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from .._base.errors import SlipwayError
from .._base.paths import CONFIG_MAPS
from .client import Client
from .objects import Key, Object, digest

FORMAT = 1
PREFIX = "slipway-addon-"
LABEL = "slipway.k8s/addon-record"
CONTENT = "record.json.gz"
PART_BYTES = 700 * 1024


@dataclass(frozen=True)
class Entry:
    version: str
    created: bool
    # Empty from the moment that a run sets out to create the object until it has seen the result.
    uid: str = ""
    # Digests of the object as it was asked for, and as the API then had it. While both hold, it needs no apply.
    asked: str = ""
    seen: str = ""
    # Made by Helm beside a release: its Namespace, or a CRD from the chart's crds directory.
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

    def forget(self, name: str) -> None:
        self._client.delete(f"{CONFIG_MAPS}/{PREFIX}{name}")
        self._maps.pop(PREFIX + name, None)
        del self.records[name]
        self._delete_parts(name, [])

    def tidy(self) -> None:
        """Deletes further parts of a record whose first ConfigMap a killed run never wrote."""
        for name in {item.get("data", {}).get("name") for item in self._maps.values()} - set(self.records):
            self._delete_parts(name, [])

    def _write(self, name: str, chunk: bytes, data: Mapping[str, str]) -> None:
        labels = {LABEL: "head" if "format" in data else "part"}
        body = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name, "labels": labels},
            "data": data,
            "binaryData": {CONTENT: base64.b64encode(chunk).decode()},
        }
        self._maps[name] = self._client.ask(lambda api: api.apply(f"{CONFIG_MAPS}/{name}", body))

    def _delete_parts(self, addon: str, kept: list[str]) -> None:
        for name, item in list(self._maps.items()):
            if item.get("data", {}).get("name") == addon and name not in kept:
                self._client.delete(f"{CONFIG_MAPS}/{name}")
                del self._maps[name]


def _part_names(head: str, content_digest: str, count: int) -> list[str]:
    return [head, *(f"{head}.{content_digest}.{number}" for number in range(1, count))]
