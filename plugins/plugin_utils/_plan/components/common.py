"""Pieces that several components are made of."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ....module_utils._base.args import flag_values
from ....module_utils._kube import kubeconfig
from ....module_utils._model.component import File
from ....module_utils._model.serialization import dump
from ..state.node import Node

DEBUG_VERBOSITY = 4
# As whom a server's steps and services call the API.
SERVER_USER = "slipway:server"
WILDCARDS = ("0.0.0.0", "::")


def json_file(path: str, document: Any) -> File:
    return File(path, json.dumps(dump(document), indent=2, sort_keys=True) + "\n")


def kubeconfig_file(path: str, url: str, ca_file: str, user: dict[str, str]) -> File:
    """It refers to files, which clients read again when they are renewed."""
    return json_file(path, kubeconfig.document("slipway", {"server": url, "certificate-authority": ca_file}, user))


def logging(node: Node) -> Mapping[str, Any]:
    return {"v": node["v"] or (DEBUG_VERBOSITY if node["debug"] else None), "vmodule": node["vmodule"] or None}


def last(argv: Sequence[str], key: str, default: str = "") -> str:
    return (flag_values(argv, key) or [default])[-1]


def reachable(address: str) -> str:
    """Where to find, on the same host, what listens on this address."""
    return "127.0.0.1" if address in WILDCARDS else address


def open_files(node: Node) -> list[str]:
    return ["LimitNOFILE=1048576"] if node.host.survey.can_raise_limits else []
