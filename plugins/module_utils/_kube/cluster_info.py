"""Reads the cluster through a kubeconfig. The `kubernetes` client is imported late, since nothing else needs it."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from .._base.errors import SlipwayError
from . import nodes

TIMEOUT = 10


def read(kubeconfig: str | None, context: str | None) -> dict[str, Any]:
    try:
        from kubernetes import client
    except ImportError:
        raise SlipwayError(
            f"The Python package kubernetes is missing. Install it: {sys.executable} -m pip install kubernetes"
        ) from None
    path = kubeconfig or os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
    settings = client.Configuration()
    _load(path, context, settings)
    settings.retries = 1
    options = {"_preload_content": False, "_request_timeout": (TIMEOUT, TIMEOUT)}
    try:
        with client.ApiClient(settings) as api:
            version = _body(client.VersionApi(api).get_code(**options))["gitVersion"]
            nodes = _body(client.CoreV1Api(api).list_node(**options))["items"]
    except client.ApiException as error:
        remedy = "Check the login in" if error.status in (401, 403) else "Check the server and its CA in"
        raise SlipwayError(
            f"The API at {settings.host} refused the call (HTTP {error.status} {error.reason}). {remedy} {path}."
        ) from None
    except Exception as error:
        # The client passes on what its HTTP library, ssl and json raise.
        raise SlipwayError(
            f"The API at {settings.host} cannot be reached from here: {getattr(error, 'reason', error)}. "
            "Check routes, firewalls and proxies, or set slipway_api_endpoint and run site.yml."
        ) from None
    return {
        "version": version,
        "endpoint": settings.host,
        "nodes": sorted(map(_node, nodes), key=lambda node: node["name"]),
    }


def _load(path: str, context: str | None, settings: Any) -> None:
    from kubernetes import config

    if not any(map(os.path.isfile, path.split(os.pathsep))):
        raise SlipwayError(f"The kubeconfig {path} does not exist. site.yml exports one.")
    try:
        config.load_kube_config(path, context, settings, persist_config=False)
    except Exception:
        # Its messages can quote the file, which holds a key.
        wanted = f"the context {context}" if context else "a current context"
        raise SlipwayError(f"{path} is not a readable kubeconfig with {wanted}. site.yml exports one.") from None


def _body(response: Any) -> Any:
    from kubernetes import client

    if response.status != 200:
        raise client.ApiException(status=response.status, reason=response.reason)
    return json.loads(response.data)


def _node(node: dict[str, Any]) -> dict[str, Any]:
    summary = nodes.summary(node)
    role = "server" if summary.control_plane else "agent"
    return {
        "name": node["metadata"]["name"],
        "role": role,
        "ready": summary.ready,
        "version": summary.version,
        "address": summary.address,
    }
