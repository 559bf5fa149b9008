"""Runs the checks that make up start conditions and health checks.

HTTP and TLS are imported only where needed: they are a third of a start condition's cost, and most use neither.
"""

from __future__ import annotations

import os
import socket
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from .._base import files
from .._base.errors import SlipwayError
from .._base.process import run
from .._model.checks import (
    ApiAllows,
    Check,
    ContainerdServes,
    DatastoreAnswers,
    EtcdHasData,
    FileExists,
    SocketAccepts,
    SyncReports,
    UnitRuns,
    UrlAnswers,
)

ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


def problem(check: Check, pid: int | None = None) -> str:
    """What is wrong, or nothing. mypy reports a kind of check that is not handled here."""
    if isinstance(check, UrlAnswers):
        from .._kube.api import probe

        reason = probe(check.url, check.ca_file)
        return reason and f"{check.url}: {reason}"
    if isinstance(check, FileExists):
        return "" if os.path.exists(check.file) else f"{check.file} does not exist"
    if isinstance(check, DatastoreAnswers):
        from .._etcd import external_client

        return external_client.problem(check.datastore)
    if isinstance(check, ApiAllows):
        return _permission_problem(check.api, check.allowed)
    if isinstance(check, SocketAccepts):
        return _socket_problem(check.socket)
    if isinstance(check, ContainerdServes):
        # Started before the socket is there, ctr would wait a second before it tried again.
        return _socket_problem(check.address) or _containerd_problem(check)
    if isinstance(check, SyncReports):
        status = files.read_json(check.sync, {})
        if status.get(check.field) and pid in (None, status.get("pid")):
            return ""
        return status.get("problem") or check.waiting
    if isinstance(check, EtcdHasData):
        lost = os.path.exists(check.bootstrapped) and not has_wal(check.wal)
        return "this member's data is gone. Run site.yml, which joins it anew" if lost else ""
    if isinstance(check, UnitRuns):
        return ""
    return _unknown(check)


def has_wal(directory: str) -> bool:
    return os.path.isdir(directory) and any(name.endswith(".wal") for name in os.listdir(directory))


def _permission_problem(connection: Sequence[Any], questions: Sequence[Mapping[str, str]]) -> str:
    """Asks the authorizer, with the component's own identity. A binding is stored a moment before it is in force."""
    from .._kube.api import Api

    api = Api(*connection)
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview"}
    try:
        for asked in questions:
            if not api.create(ACCESS_REVIEWS, {**review, "spec": {"resourceAttributes": asked}})["status"]["allowed"]:
                return f"it is not yet allowed to {asked['verb']} {asked['resource']}. site.yml grants that"
    except SlipwayError as error:
        return str(error)
    finally:
        api.close()
    return ""


def _socket_problem(path: str) -> str:
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(2)
        try:
            client.connect(path)
        except OSError as error:
            return f"{path}: {error.strerror or error}"
    return ""


def _containerd_problem(check: ContainerdServes) -> str:
    """containerd keeps running when its CRI plugin fails to load."""
    try:
        plugins = run(
            [check.ctr, f"--address={check.address}", "--connect-timeout=2s", "plugins", "list"], timeout=10
        ).stdout
    except SlipwayError as error:
        return str(error)
    loaded = any(
        row[:2] + row[-1:] == ["io.containerd.grpc.v1", "cri", "ok"] for row in map(str.split, plugins.splitlines())
    )
    return "" if loaded else "its CRI plugin did not load"


def _unknown(check: NoReturn) -> NoReturn:
    raise SlipwayError(f"{check!r} is not a health check that this Slipway knows.")
