"""A kubeconfig on the controller. It can be thrown away, and never replaces another cluster's or person's."""

from __future__ import annotations

import base64
import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from ...module_utils._base import files
from ...module_utils._base.errors import SlipwayError
from ...module_utils._kube import kubeconfig
from ...module_utils._model.key_state import FIRST_ADMINS
from ...module_utils._model.users import GROUP_PREFIX
from ...module_utils._pki import lifetime, pem, x509
from .._formats.yaml_reader import load_documents

# A server dates the certificate, and nothing checks the controller's clock against its.
CLOCK_SLACK = lifetime.DAY
SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}


@dataclass(frozen=True)
class Export:
    path: str
    variable: str
    cluster: str
    merge: bool
    context: str
    urls: list[str]
    # The hash of the cluster's CA. Empty if it has none yet.
    ca: str
    # A file names it, as the CA can change. One that 0.2.0 wrote has the CA whose hash it is.
    cluster_id: str = ""
    # Empty for the administrator.
    user: str = ""
    # For a context that names none yet.
    namespace: str = ""
    # Writing it is all that the run is for.
    required: bool = False

    @property
    def target(self) -> str:
        name = "-".join(filter(None, ("slipway", self.cluster, self.user)))
        chosen = "~/.kube/config" if self.merge else self.path or f"~/.kube/{name}.yaml"
        return os.path.realpath(os.path.expanduser(chosen))

    @property
    def wanted(self) -> bool:
        """`none` is for a controller that keeps no files, where every run would write a new one and report a change."""
        return self.path != "none"

    @property
    def optional(self) -> bool:
        """Whether a failure to write is tolerated: no path was asked for, and AWX may have no writable home."""
        return not self.required and (self.merge or not self.path or not self.wanted)

    def writable(self) -> bool:
        if not self.wanted:
            return False
        directory = os.path.dirname(self.target)
        while not os.path.exists(directory):
            directory = os.path.dirname(directory)
        return os.path.isdir(directory) and os.access(directory, os.W_OK) and not os.path.isdir(self.target)

    def existing(self) -> dict[str, Any]:
        """Raises if writing here would destroy something."""
        try:
            documents = load_documents(files.read_text(self.target) or "", self.target)
        except OSError as error:
            raise SlipwayError(f"{self.target} cannot be read: {error.strerror}. Choose another path.") from None
        document = documents[0] if documents else {}
        if len(documents) > 1 or not _is_kubeconfig(document):
            raise SlipwayError(f"{self.target} exists and is not a kubeconfig. Move it away, or choose another path.")
        clusters = [
            entry for entry in document.get("clusters") or () if not self.merge or entry["name"] == self.context
        ]
        claimed = self.merge and not clusters and any(self._own(document, section) for section in SECTIONS)
        if claimed or not all(self._is_of_cluster(entry["cluster"]) for entry in clusters):
            what = f"The context {self.context} in {self.target}" if self.merge else self.target
            remedy = (
                "Delete it, or set cluster_context."
                if self.merge
                else "Delete it, or set slipway_kubeconfig to another path."
            )
            raise SlipwayError(f"{what} belongs to another cluster, and is never overwritten. {remedy}")
        for entry in () if self.merge else document.get("users") or ():
            claims = _claims(entry["user"])
            owner = claims["name"] if any(each.startswith(GROUP_PREFIX) for each in claims["groups"]) else ""
            if claims["name"] and owner != self.user:
                raise SlipwayError(
                    f"{self.target} is the kubeconfig of {owner or 'the administrator'}, and is never overwritten "
                    "with another's. Name another path with -e slipway_kubeconfig=FILE."
                )
        return document

    def _is_of_cluster(self, cluster: Mapping[str, Any]) -> bool:
        named = bool(self.cluster_id) and self._note in (cluster.get("extensions") or ())
        return named or _ca_hash(cluster) in (self.ca, self.cluster_id)

    @property
    def _note(self) -> dict[str, Any]:
        return {"name": "slipway.k8s", "extension": {"id": self.cluster_id}}

    def current_url(self, seconds: int = lifetime.YEAR, groups: Sequence[str] = (FIRST_ADMINS,)) -> str:
        """The URL in the file, if that needs no rewriting."""
        document = self.existing()
        url = self._own(document, "clusters").get("server")
        certificate = _decoded(self._own(document, "users").get("client-certificate-data"))
        fresh = not lifetime.is_due(pem.expiry_of(certificate), seconds, lifetime.BY_RUN, time.time(), CLOCK_SLACK)
        fresh = fresh and _claims(self._own(document, "users"))["groups"] == sorted(groups)
        fresh = fresh and _ca_hash(self._own(document, "clusters")) == self.ca
        return (
            url
            if url in self.urls and fresh and self._own(document, "contexts") and files.mode_of(self.target) == 0o600
            else ""
        )

    def write(self, ca: str, certificate: str, key: str) -> None:
        document = self.existing()
        ours = kubeconfig.embedded(self.context, self.urls[0], ca, certificate, key)
        first = {"namespace": self.namespace} if self.namespace else {}
        ours["contexts"][0]["context"] = {**first, **self._own(document, "contexts"), **ours["contexts"][0]["context"]}
        ours["clusters"][0]["cluster"]["extensions"] = [self._note]
        if self.merge:
            for section in SECTIONS:
                ours[section] += [entry for entry in document.get(section) or () if entry["name"] != self.context]
            ours = {**document, **ours, "current-context": document.get("current-context") or self.context}
        try:
            files.make_directory(os.path.dirname(self.target), 0o700)
            files.write(self.target, yaml.safe_dump(ours))
        except OSError as error:
            raise SlipwayError(
                f"Cannot write {self.target}: {error.strerror}. Set {self.variable} to another path."
            ) from None

    def _own(self, document: Mapping[str, Any], section: str) -> dict[str, Any]:
        return next(
            (entry[SECTIONS[section]] for entry in document.get(section) or () if entry["name"] == self.context), {}
        )


def _is_kubeconfig(document: Any) -> bool:
    if not isinstance(document, dict) or (document and not document.keys() & {*SECTIONS, "current-context"}):
        return False
    return all(
        isinstance(entries := document.get(section) or [], list)
        and all(isinstance(entry, dict) and "name" in entry and isinstance(entry.get(key), dict) for entry in entries)
        for section, key in SECTIONS.items()
    )


def _decoded(text: Any) -> bytes:
    try:
        return base64.b64decode(text)
    except (TypeError, ValueError):
        return b""


def _claims(user: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return x509.describe(_decoded(user.get("client-certificate-data")).decode())
    except ValueError:
        return {"name": "", "groups": []}


def _ca_hash(cluster: Mapping[str, Any]) -> str:
    return hashlib.sha256(_decoded(cluster.get("certificate-authority-data"))).hexdigest()
