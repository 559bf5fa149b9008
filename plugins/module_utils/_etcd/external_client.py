"""An external etcd's HTTP side, which a host can ask before anything is installed on it."""

from __future__ import annotations

import base64
import http.client
import json
import ssl
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from .._base.errors import SlipwayError
from .._kube.api import reason_of
from .._model.access import Datastore

TIMEOUT = 3
LONGEST_ANSWER = 1 << 16
# A full etcd still serves reads and deletions, which are the way out.
HEALTH = "/health?exclude=NOSPACE"


def silent(datastore: Datastore) -> dict[str, str]:
    """The endpoints that cannot serve this host, each with the reason. Raises if a TLS file is unusable."""
    context, urls = _context(datastore), datastore.endpoints
    with ThreadPoolExecutor(len(urls)) as pool:
        reasons = list(pool.map(lambda url: _trouble(url, context), urls))
    return {url: reason for url, reason in zip(urls, reasons) if reason}


def described(reasons: Mapping[str, str]) -> str:
    return "; ".join(f"{url}: {reason}" for url, reason in reasons.items())


def problem(datastore: Datastore) -> str:
    """For a start condition. One healthy endpoint is enough."""
    try:
        reasons = silent(datastore)
    except SlipwayError as error:
        return str(error)
    return described(reasons) if len(reasons) == len(datastore.endpoints) else ""


def read(datastore: Datastore, url: str, query: Mapping[str, Any]) -> list[dict[str, str]] | None:
    """The answer to a range request. None if etcd's JSON gateway is off or refuses, as it does under etcd's RBAC."""
    answer = _range(datastore, url, query)
    return answer.get("kvs", []) if answer else None


def cluster_id(datastore: Datastore, url: str, key: str) -> str:
    """Of the etcd that answers a read of this key. Empty if the gateway does not."""
    return str(_range(datastore, url, {"key": key}).get("header", {}).get("cluster_id", ""))


def _range(datastore: Datastore, url: str, query: Mapping[str, Any]) -> dict[str, Any]:
    encoded = {key: base64.b64encode(each.encode()).decode() for key, each in query.items() if isinstance(each, str)}
    try:
        status, answer = _request(url, "/v3/kv/range", _context(datastore), json.dumps({**query, **encoded}))
    except (OSError, http.client.HTTPException):
        return {}
    return answer if status == 200 and "header" in answer else {}


def _trouble(url: str, context: ssl.SSLContext) -> str:
    try:
        status, answer = _request(url, HEALTH, context)
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, ssl.SSLError) and "ALERT" in (error.reason or "") and "PROTOCOL" not in error.reason:
            return "it wants a client certificate that it trusts, in datastore-certfile"
        return reason_of(error)
    if "health" not in answer:
        return f"it does not answer as etcd does (HTTP {status})"
    return "" if answer["health"] == "true" else f"it is not healthy ({answer.get('reason') or 'no reason given'})"


def _request(url: str, path: str, context: ssl.SSLContext, body: str | None = None) -> tuple[int, dict[str, Any]]:
    parts = urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=TIMEOUT, context=context)
        if parts.scheme == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=TIMEOUT)
    )
    try:
        connection.request("POST" if body else "GET", path, body)
        with connection.getresponse() as response:
            status, data = response.status, response.read(LONGEST_ANSWER)
    finally:
        connection.close()
    try:
        answer = json.loads(data)
    except ValueError:
        answer = None
    return status, answer if isinstance(answer, dict) else {}


def _context(datastore: Datastore) -> ssl.SSLContext:
    """Trusts what the API server would. The certificates are not ours, so Python's strict checks are off."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.hostname_checks_common_name = False
    # OpenSSL's X509_V_FLAG_PARTIAL_CHAIN, which Python 3.9 has no name for: an intermediate CA is enough.
    context.verify_flags |= 0x80000
    for name, path in datastore.tls_files.items():
        if path:
            _insist_on_pem(name, path)
    try:
        if datastore.cafile:
            context.load_verify_locations(datastore.cafile)
        else:
            context.load_default_certs()
    except ssl.SSLError:
        raise SlipwayError(f"datastore-cafile {datastore.cafile} is damaged. Copy it again.") from None
    try:
        if datastore.certfile:
            context.load_cert_chain(datastore.certfile, datastore.keyfile, password=b"")
    except ssl.SSLError:
        raise SlipwayError(
            f"datastore-certfile {datastore.certfile} and datastore-keyfile {datastore.keyfile} are damaged, or "
            "do not belong together. Copy both again."
        ) from None
    return context


def _insist_on_pem(name: str, path: str) -> None:
    subject = f"datastore-{name} {path}"
    try:
        with open(path, "rb") as stream:
            content = stream.read(1 << 20)
    except OSError as error:
        raise SlipwayError(f"{subject} cannot be read ({error.strerror}). Put the file on every server.") from None
    kind = "PRIVATE KEY" if name == "keyfile" else "CERTIFICATE"
    # OpenSSL skips this mark, and the API server does not.
    if content.startswith(b"\xef\xbb\xbf-----BEGIN"):
        raise SlipwayError(f"{subject} begins with a byte order mark. Save it without one.")
    if f"{kind}-----".encode() not in content:
        raise SlipwayError(f"{subject} holds no {kind.lower()} in PEM form. Name the right file, or convert it.")
    if name == "keyfile" and (b"BEGIN ENCRYPTED" in content or b"4,ENCRYPTED" in content):
        raise SlipwayError(f"{subject} has a passphrase, which the API server cannot ask for. Remove it from the key.")
