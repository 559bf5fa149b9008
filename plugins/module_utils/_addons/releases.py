"""A Helm release, as Helm 3 and 4 store it in Secrets."""

from __future__ import annotations

import base64
import gzip
import json
import re
import zlib
from dataclasses import dataclass

from .._base.errors import SlipwayError
from .client import Client
from .objects import Key, Object, dig

# A release is recorded like an object of this kind. The time of its first install stands for its UID.
RELEASE = ("helm.sh", "release")


@dataclass
class Revision:
    secret: Object
    content: Object

    @property
    def number(self) -> int:
        return int(self.content["version"])

    @property
    def status(self) -> str:
        return str(self.content["info"]["status"])

    @property
    def uid(self) -> str:
        return str(self.content["info"].get("first_deployed", ""))

    @property
    def manifest(self) -> str:
        return str(self.content.get("manifest", ""))

    def chart(self, field: str) -> str:
        return str(dig(self.content, "chart", "metadata", field) or "")


def _secrets(release: Key) -> str:
    return f"/api/v1/namespaces/{release.namespace}/secrets"


def _history(client: Client, release: Key) -> list[Object]:
    return client.items(f"{_secrets(release)}?labelSelector=owner%3Dhelm,name%3D{release.name}")


def _number(secret: Object) -> int:
    return int(secret["metadata"]["labels"]["version"])


def next_number(client: Client, release: Key) -> int:
    return max(map(_number, _history(client, release)), default=0) + 1


def latest(client: Client, release: Key) -> Revision | None:
    """None, too, for a release that was uninstalled with its history kept."""
    try:
        secret = max(_history(client, release), key=_number, default=None)
        if secret is None:
            return None
        packed = base64.b64decode(base64.b64decode(secret["data"]["release"]))
        found = Revision(secret, json.loads(gzip.decompress(packed)))
        return None if found.status == "uninstalled" else found
    except (KeyError, ValueError, OSError, EOFError, zlib.error):
        raise SlipwayError(f"Helm's record of the {release} cannot be read. See `helm history`.") from None


def rewrite(client: Client, release: Key, revision: Revision) -> None:
    packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(revision.content).encode())))
    patch = {"metadata": {"labels": {"status": revision.status}}, "data": {"release": packed.decode()}}
    client.ask(lambda api: api.patch(f"{_secrets(release)}/{revision.secret['metadata']['name']}", patch))


def erase(client: Client, release: Key) -> None:
    for secret in _history(client, release):
        client.delete(f"{_secrets(release)}/{secret['metadata']['name']}")


def documents(manifest: str) -> list[str]:
    return [text for text in re.split(r"(?m)^---[ \t]*(?:#.*)?\r?$", manifest) if text.strip()]
