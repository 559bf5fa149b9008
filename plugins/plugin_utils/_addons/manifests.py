"""From documents to API objects, and the changes that a user asks for in them."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._base.errors import SlipwayError
from .._options.report import Invalid, kind_of
from .documents import Document


class Item(NamedTuple):
    origin: str
    body: dict[str, Any]

    @property
    def group(self) -> str:
        return self.body["apiVersion"].rpartition("/")[0]

    @property
    def kind(self) -> str:
        return self.body["kind"]

    @property
    def name(self) -> str:
        return self.body["metadata"]["name"]

    @property
    def namespace(self) -> str:
        return self.body["metadata"].get("namespace") or ""


def items(documents: Iterable[Document], source: str) -> list[Item]:
    return [item for line, value in documents for item in flattened(value, f"{source}, line {line}")]


def flattened(value: Any, origin: str, inherited: Mapping[str, Any] | None = None) -> Iterator[Item]:
    """Lists are opened, whether they are YAML's or the API's."""
    if isinstance(value, dict) and str(value.get("kind")).endswith("List") and "items" in value:
        # The API leaves the type out of the items of a typed list.
        kind = value["kind"].removesuffix("List")
        inherited = {"apiVersion": value.get("apiVersion"), "kind": kind} if kind else None
        value = value["items"] or []
    if isinstance(value, list):
        for number, part in enumerate(value, 1):
            if part is not None:
                yield from flattened(part, f"{origin}, item {number}", inherited)
    elif isinstance(value, dict):
        yield _checked({**(inherited or {}), **value}, origin)
    else:
        raise SlipwayError(f"{origin}: this is {kind_of(value)}, not a Kubernetes object. Give it a manifest.")


def _checked(body: dict[str, Any], origin: str) -> Item:
    if str(body.get("apiVersion")).startswith("kustomize.config.k8s.io/"):
        raise SlipwayError(f"{origin}: this is a kustomization. Save the output of `kubectl kustomize`, and use that.")
    metadata = body["metadata"] if isinstance(body.get("metadata"), dict) else {}
    fields = {"apiVersion": body.get("apiVersion"), "kind": body.get("kind"), "metadata.name": metadata.get("name")}
    for field, value in fields.items():
        if value in (None, ""):
            raise SlipwayError(f"{origin}: the object has no {field}. Add it, or move what is no manifest elsewhere.")
    for field, value in {**fields, "metadata.namespace": metadata.get("namespace")}.items():
        if value is not None and not isinstance(value, str):
            raise SlipwayError(f"{origin}: {field} must be text, but YAML read it as {kind_of(value)}. Quote it.")
    item = Item(origin, body)
    for field in ("data", "stringData") if _is_secret(item) else ():
        # The API's own complaint about these would quote the value.
        values = body.get(field) or {}
        if not isinstance(values, dict) or not all(isinstance(each, (str, type(None))) for each in values.values()):
            raise SlipwayError(f"{origin}: a value in the {field} of Secret {item.name} is not text. Quote it.")
    return item


def _is_secret(item: Item) -> bool:
    return (item.group, item.kind) == ("", "Secret")


def secrets_in(found: Iterable[Item]) -> set[str]:
    secrets: set[str] = set()
    for item in filter(_is_secret, found):
        secrets.update(filter(None, (item.body.get("stringData") or {}).values()))
        for key, encoded in (item.body.get("data") or {}).items():
            try:
                decoded = base64.b64decode((encoded or "").replace("\r", "").replace("\n", ""), validate=True)
            except (binascii.Error, ValueError):
                problem = f"{item.origin}: data.{key} of Secret {item.name} is not base64."
                raise SlipwayError(f"{problem} Encode it, or put it under stringData.") from None
            secrets.update((encoded or "", decoded.decode("utf-8", "replace")))
    return {secret.strip() for secret in secrets}


def merged(base: Any, over: Any, *, null_removes: bool = False) -> Any:
    """Mappings are merged and all else is replaced. Helm's values keep a null; in a JSON merge patch it removes."""
    if not isinstance(over, dict):
        return over
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in over.items():
        if value is None and null_removes:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value, null_removes=null_removes)
    return result


def patched(found: Sequence[Item], patches: Iterable[Mapping[str, Any]]) -> list[Item]:
    result = list(found)
    for patch in patches:
        places = [
            place
            for place, item in enumerate(result)
            if (item.kind, item.name) == (patch["kind"], patch["name"]) and patch["namespace"] in ("", item.namespace)
        ]
        if not places:
            raise Invalid(f"patches: there is no {patch['kind']} {patch['name']}.", "Correct the patch, or remove it.")
        for place in places:
            origin, body = result[place]
            result[place] = _checked(merged(body, patch["merge"], null_removes=True), f"{origin}, patched")
    return result
