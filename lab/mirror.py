"""The mirror and the apt source: `python -m lab.mirror`. It writes its access log to standard error."""

from __future__ import annotations

import base64
import hashlib
import posixpath
import ssl
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from . import tls
from .layout import (
    CUT,
    FILES,
    GATEWAY,
    KINDS_IN_USE,
    MIRROR_PORT,
    PASSWORD,
    PRIVATE_MIRROR_PORT,
    RELEASE_SETS,
    SWITCHED_OFF,
    USER,
    Builds,
)

_WRONG_CHECKSUM = hashlib.sha256(b"not the kubelet").hexdigest().encode()
_AUTHORIZATION = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    builds: Builds

    def do_GET(self) -> None:
        path = posixpath.normpath("/" + unquote(self.path.partition("?")[0]).lstrip("/"))
        fault = next((name for name in ("/corrupt", "/cut") if path.startswith(f"{name}/")), "")
        path = path.removeprefix(fault)

        if (SWITCHED_OFF / ("apt" if path.startswith("/apt/") else "mirror")).exists():
            self._hang_up("switched off")
        elif not self._admitted():
            self._begin(HTTPStatus.UNAUTHORIZED, 0)
        elif (file := self._find(path)) is None:
            self._begin(HTTPStatus.NOT_FOUND, 0)
        elif fault == "/corrupt" and file.name == "kubelet.sha256":
            if self._begin(HTTPStatus.OK, len(_WRONG_CHECKSUM)):
                self.wfile.write(_WRONG_CHECKSUM)
        elif self._begin(HTTPStatus.OK, file.stat().st_size):
            with file.open("rb") as content:
                if fault == "/cut" and self._first_request(path):
                    self.wfile.write(content.read(file.stat().st_size // 2))
                    self._hang_up("cut off")
                else:
                    self.connection.sendfile(content)

    def do_HEAD(self) -> None:
        self.do_GET()

    def _admitted(self) -> bool:
        return True

    def _find(self, path: str) -> Path | None:
        top, _, rest = path[1:].partition("/")
        if top == "apt":
            places = [Path(self.builds.apt, rest), KINDS_IN_USE / "apt" / rest]
        elif top == "files":
            places = [FILES / rest]
        else:
            places = [root / top / rest for root in (Path(self.builds.releases), *RELEASE_SETS.glob("*"))]
        return next(filter(Path.is_file, places), None)

    def _first_request(self, path: str) -> bool:
        marker = CUT / self.client_address[0] / path[1:]
        marker.parent.mkdir(parents=True, exist_ok=True)
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def _hang_up(self, reason: str) -> None:
        self.log_message('"%s" %s', self.requestline, reason)
        self.close_connection = True

    def _begin(self, status: HTTPStatus, length: int) -> bool:
        """Sends the headers, and says whether a body is wanted."""
        self.send_response(status)
        if status == HTTPStatus.UNAUTHORIZED:
            self.send_header("WWW-Authenticate", 'Basic realm="lab"')
        self.send_header("Content-Type", "application/octet-stream")
        self.send_header("Content-Length", str(length))
        self.end_headers()
        return self.command == "GET"

    def handle(self) -> None:
        try:
            super().handle()
        except (ConnectionError, ssl.SSLError) as error:
            self.log_message("connection lost: %s", error)


class _PrivateHandler(_Handler):
    def _admitted(self) -> bool:
        return self.headers.get("Authorization") == _AUTHORIZATION


def _private_server() -> _Server:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tls.CERTIFICATE, tls.KEY)
    server = _Server((GATEWAY, PRIVATE_MIRROR_PORT), _PrivateHandler)
    # Each connection's own thread shakes hands, so a silent client holds up nobody else.
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    return server


if __name__ == "__main__":
    _Handler.builds = Builds.required()
    threading.Thread(target=_private_server().serve_forever, daemon=True).start()
    _Server((GATEWAY, MIRROR_PORT), _Handler).serve_forever()
