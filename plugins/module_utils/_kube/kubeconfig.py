"""Kubeconfig documents."""

from __future__ import annotations

import base64
from typing import Any


def document(name: str, cluster: dict[str, str], user: dict[str, str]) -> dict[str, Any]:
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }


def embedded(name: str, server: str, ca: str, certificate: str, key: str) -> dict[str, Any]:
    """One that can be copied to another machine."""
    return document(
        name,
        {"server": server, "certificate-authority-data": _encode(ca)},
        {"client-certificate-data": _encode(certificate), "client-key-data": _encode(key)},
    )


def _encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
