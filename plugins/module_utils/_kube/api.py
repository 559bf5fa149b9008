"""A small Kubernetes client. It is built on http.client, so proxy variables never apply."""

from __future__ import annotations

import http.client
import json
import re
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

from .._base.errors import SlipwayError

FIELD_MANAGER = "slipway"
PAGE_SIZE = 100
TOO_MANY_REQUESTS = 429
# The server is asked to end each watch after this long, so a longer silence means that it is gone.
WATCH_SECONDS = 120
PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "json": "application/json-patch+json",
}
_NO_ANSWER = (OSError, http.client.HTTPException)
_CLOSED_BY_PEER = (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError)


class ApiError(SlipwayError):
    """A request that failed. `status` is the HTTP status, or 0 when there was no answer."""

    def __init__(self, message: str, status: int = 0, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        # The seconds that the server asked to be left alone for.
        self.retry_after = retry_after


def _with_query(path: str, **query: Any) -> str:
    return path + ("&" if "?" in path else "?") + urlencode(query)


def encode(body: Any) -> bytes:
    """JSON that is YAML too, as an apply needs: that takes neither raw control characters nor surrogate escapes."""
    text = json.dumps(body, ensure_ascii=False)
    return re.sub(r"[\x7f-\uffff]", lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def reason_of(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, socket.timeout):
        return "timed out"
    if isinstance(error, (*_CLOSED_BY_PEER, http.client.IncompleteRead)):
        return "connection refused" if isinstance(error, ConnectionRefusedError) else "connection closed"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _tls_context(ca_file: str | None, cert_file: str | None, key_file: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    loading = ca_file
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
        else:
            context.load_default_certs()
        if cert_file:
            loading = cert_file if key_file in (None, cert_file) else f"{cert_file} with {key_file}"
            context.load_cert_chain(cert_file, key_file)
    except OSError as error:
        raise OSError(f"cannot load {loading}: {reason_of(error)}") from None
    return context


def _connect(
    url: str, ca_file: str | None, cert_file: str | None, key_file: str | None, timeout: float
) -> http.client.HTTPConnection:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https"):
        raise OSError("not a URL of the form https://host:port")
    if parts.scheme == "http":
        connection = http.client.HTTPConnection(host, port or 80, timeout=timeout)
    else:
        context = _tls_context(ca_file, cert_file, key_file)
        connection = http.client.HTTPSConnection(host, port or 443, timeout=timeout, context=context)
    connection.connect()
    # A server that loses power sends nothing. These probes notice within about ten seconds.
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in (("TCP_KEEPIDLE", 5), ("TCP_KEEPINTVL", 2), ("TCP_KEEPCNT", 3)):
        if hasattr(socket, option):
            connection.sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
    return connection


def _explanation(data: bytes) -> str:
    """The API's own words: the message of a Status, the failing checks of a health page, or the text itself."""
    text = data.decode("utf-8", "replace").strip()
    try:
        return str(json.loads(text)["message"])
    except (ValueError, KeyError, TypeError):
        failing = [line[3:] for line in text.splitlines() if line.startswith("[-]")]
        return " ".join(("; ".join(failing) or text).split())[:300]


def probe(
    url: str, ca_file: str | None = None, cert_file: str | None = None, key_file: str | None = None, timeout: float = 2
) -> str:
    """An empty string if the URL answers 200, else a short reason."""
    try:
        connection = _connect(url, ca_file, cert_file, key_file, timeout)
        try:
            parts = urlsplit(url)
            connection.request("GET", (parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
            with connection.getresponse() as response:
                status, data = response.status, response.read(65536)
        finally:
            connection.close()
    except _NO_ANSWER as error:
        return reason_of(error)
    return "" if status == 200 else f"HTTP {status}: {_explanation(data)}".rstrip(": ")


class Api:
    """One kept-alive connection to an API server. Give each thread its own."""

    def __init__(
        self,
        url: str,
        ca_file: str | None,
        cert_file: str | None = None,
        key_file: str | None = None,
        *,
        token: str | None = None,
        timeout: float = 10,
    ) -> None:
        self.url = url.rstrip("/")
        self.timeout = timeout
        self._files = (ca_file, cert_file, key_file)
        self._headers = {"Accept": "application/json, */*", "User-Agent": FIELD_MANAGER}
        if token:
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        self._connection: http.client.HTTPConnection | None = None

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def get(self, path: str) -> dict[str, Any] | None:
        try:
            return self._json("GET", path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def pages(self, path: str, size: int = PAGE_SIZE) -> Iterator[dict[str, Any]]:
        """The pages of a list. Each carries the resourceVersion at which a watch can take over."""
        query: dict[str, Any] = {"limit": size}
        while query.get("continue", True):
            page = self._json("GET", _with_query(path, **query))
            query["continue"] = page.get("metadata", {}).get("continue")
            yield page

    def items(self, path: str) -> list[dict[str, Any]]:
        return [item for page in self.pages(path) for item in page.get("items") or []]

    def create(self, path: str, body: Any) -> dict[str, Any]:
        return self._json("POST", path, body)

    def put(self, path: str, body: Any) -> dict[str, Any]:
        return self._json("PUT", path, body)

    def patch(self, path: str, body: Any, kind: str = "merge") -> dict[str, Any]:
        return self._json("PATCH", path, body, PATCH_TYPES[kind])

    def apply(self, path: str, body: Any, *, dry_run: bool = False, manager: str = FIELD_MANAGER) -> dict[str, Any]:
        """Server-side apply. The path is the object's own, name included."""
        query = {"fieldManager": manager, "force": "true", **({"dryRun": "All"} if dry_run else {})}
        return self._json("PATCH", _with_query(path, **query), body, "application/apply-patch+yaml")

    def delete(self, path: str, body: Any = None) -> bool:
        """Returns whether the object was there."""
        try:
            self._request("DELETE", path, body)
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        return True

    def text(self, path: str) -> str:
        return self._request("GET", path).decode("utf-8", "replace")

    def watch(self, path: str, resource_version: str) -> Iterator[dict[str, Any]]:
        """Events, bookmarks included, until the server ends the watch. Status 410 means: list again."""
        query = {"resourceVersion": resource_version, "allowWatchBookmarks": "true", "timeoutSeconds": WATCH_SECONDS}
        try:
            connection = _connect(self.url, *self._files, self.timeout)
            try:
                channel = connection.sock
                connection.request("GET", _with_query(path, watch="true", **query), headers=self._headers)
                with connection.getresponse() as response:
                    if response.status != 200:
                        retry_after = response.getheader("Retry-After", "")
                        raise self._refusal("GET", path, response.status, response.read(), retry_after)
                    channel.settimeout(WATCH_SECONDS + self.timeout)
                    for line in filter(bytes.strip, response):
                        event = self._parse(path, line)
                        if event.get("type") == "ERROR":
                            status = event["object"]
                            raise self._refusal("GET", path, status.get("code", 500), json.dumps(status).encode())
                        yield event
            finally:
                connection.close()
        except _NO_ANSWER as error:
            raise self._silence(error) from None

    def _json(self, method: str, path: str, body: Any = None, content_type: str = "application/json") -> dict[str, Any]:
        return self._parse(path, self._request(method, path, body, content_type))

    def _parse(self, path: str, data: bytes) -> dict[str, Any]:
        try:
            value = json.loads(data)
        except ValueError:
            value = None
        if not isinstance(value, dict):
            raise ApiError(f"The answer of {self.url} to {path.partition('?')[0]} is cut short or is not JSON.")
        return value

    def _request(self, method: str, path: str, body: Any = None, content_type: str = "application/json") -> bytes:
        payload = None if body is None else encode(body)
        headers = self._headers if body is None else {**self._headers, "Content-Type": content_type}
        deadline = time.monotonic() + self.timeout
        while True:
            response, data = self._exchange(method, path, payload, headers)
            if response.status < 300:
                return data
            error = self._refusal(method, path, response.status, data, response.getheader("Retry-After", ""))
            # Only a 429 is sure to have had no effect. For an eviction it is the answer, which the caller reports.
            again = error.status == TOO_MANY_REQUESTS and error.retry_after and not path.endswith("/eviction")
            if not again or time.monotonic() + error.retry_after > deadline:
                raise error
            time.sleep(error.retry_after)

    def _exchange(
        self, method: str, path: str, payload: bytes | None, headers: Mapping[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        if method == "POST":
            # It cannot be sent twice, so it does not risk a connection that the server may have closed.
            self.close()
        reused = self._connection is not None
        try:
            if self._connection is None:
                self._connection = _connect(self.url, *self._files, self.timeout)
            self._connection.request(method, path, payload, headers)
            response = self._connection.getresponse()
            data = response.read()
        except _NO_ANSWER as error:
            self.close()
            if reused and isinstance(error, _CLOSED_BY_PEER):
                return self._exchange(method, path, payload, headers)
            raise self._silence(error) from None
        if response.will_close or response.status == 401:
            self.close()
        # A connection can outlive its certificate. A new one presents the renewed file.
        if reused and response.status == 401:
            return self._exchange(method, path, payload, headers)
        return response, data

    def _silence(self, error: BaseException) -> ApiError:
        return ApiError(f"No answer from the API at {self.url}: {reason_of(error)}")

    def _refusal(self, method: str, path: str, status: int, data: bytes, retry_after: str = "") -> ApiError:
        message = f"{method} {path.partition('?')[0]} failed with HTTP {status}: {_explanation(data)}"
        return ApiError(message, status, int(retry_after) if retry_after.isdecimal() else 0)
