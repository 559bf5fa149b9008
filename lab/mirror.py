"""The HTTP mirror: `python -m lab.mirror`. It writes its access log to standard error."""

from __future__ import annotations

import hashlib
import posixpath
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from .layout import GATEWAY, MIRROR_PORT, Builds

_WRONG_CHECKSUM = hashlib.sha256(b"not the kubelet").hexdigest().encode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    builds: Builds

    def do_GET(self) -> None:
        path = posixpath.normpath("/" + unquote(self.path.partition("?")[0]).lstrip("/"))
        corrupt = path.startswith("/corrupt/")
        if corrupt:
            path = path.removeprefix("/corrupt")
        if path.startswith("/apt/"):
            file = Path(self.builds.apt + path.removeprefix("/apt"))
        else:
            file = Path(self.builds.releases + path)

        if not file.is_file():
            self._begin(HTTPStatus.NOT_FOUND, 0)
        elif corrupt and file.name == "kubelet.sha256":
            if self._begin(HTTPStatus.OK, len(_WRONG_CHECKSUM)):
                self.wfile.write(_WRONG_CHECKSUM)
        elif self._begin(HTTPStatus.OK, file.stat().st_size):
            with file.open("rb") as content:
                self.connection.sendfile(content)

    def do_HEAD(self) -> None:
        self.do_GET()

    def _begin(self, status: HTTPStatus, length: int) -> bool:
        """Sends the headers, and says whether a body is wanted."""
        self.send_response(status)
        self.send_header("Content-Type", "application/octet-stream")
        self.send_header("Content-Length", str(length))
        self.end_headers()
        return self.command == "GET"

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            self.log_message("connection lost")


if __name__ == "__main__":
    _Handler.builds = Builds.required()
    _Server((GATEWAY, MIRROR_PORT), _Handler).serve_forever()
