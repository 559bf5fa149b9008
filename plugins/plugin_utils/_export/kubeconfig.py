"""The admin kubeconfig on the controller. It can be thrown away, and never replaces another cluster's."""

from __future__ import annotations

import base64
import hashlib
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from ...module_utils._base import files
from ...module_utils._base.errors import SlipwayError
from ...module_utils._kube import kubeconfig
from ...module_utils._pki import lifetime, pem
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

    @property
    def target(self) -> str:
        chosen = "~/.kube/config" if self.merge else self.path or f"~/.kube/slipway-{self.cluster}.yaml"
        return os.path.realpath(os.path.expanduser(chosen))

    @property
    def wanted(self) -> bool:
        """`none` is for a controller that keeps no files, where every run would write a new one and report a change."""
        return self.path != "none"

    @property
    def optional(self) -> bool:
        """Whether a failure to write is tolerated: no path was asked for, and AWX may have no writable home."""
        return self.merge or not self.path or not self.wanted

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
        if claimed or any(_ca_hash(entry["cluster"]) != self.ca for entry in clusters):
            what = f"The context {self.context} in {self.target}" if self.merge else self.target
            remedy = (
                "Delete it, or set cluster_context."
                if self.merge
                else "Delete it, or set slipway_kubeconfig to another path."
            )
            raise SlipwayError(f"{what} belongs to another cluster, and is never overwritten. {remedy}")
        return document

    def current_url(self, seconds: int = lifetime.YEAR) -> str:
        """The URL in the file, if that needs no rewriting."""
        document = self.existing()
        url = self._own(document, "clusters").get("server")
        certificate = _decoded(self._own(document, "users").get("client-certificate-data"))
        fresh = not lifetime.is_due(pem.expiry_of(certificate), seconds, lifetime.BY_RUN, time.time(), CLOCK_SLACK)
        return (
            url
            if url in self.urls and fresh and self._own(document, "contexts") and files.mode_of(self.target) == 0o600
            else ""
        )

    def write(self, ca: str, certificate: str, key: str) -> None:
        document = self.existing()
        ours = kubeconfig.embedded(self.context, self.urls[0], ca, certificate, key)
        ours["contexts"][0]["context"] = {**self._own(document, "contexts"), **ours["contexts"][0]["context"]}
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


def _ca_hash(cluster: Mapping[str, Any]) -> str:
    return hashlib.sha256(_decoded(cluster.get("certificate-authority-data"))).hexdigest()
