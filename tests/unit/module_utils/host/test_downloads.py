import hashlib
import io
import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import http
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.http import Network
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._host import binaries, site_ca
from ansible_collections.slipway.k8s.plugins.module_utils._model.downloads import Download

BODY = b"the whole file"


class Server(BaseHTTPRequestHandler):
    """A mirror, and a proxy that answers by itself."""

    def do_GET(self):
        seen = self.server.seen
        seen.append((self.path, self.headers["Authorization"], self.headers["Proxy-Authorization"]))
        elsewhere = {"/moved": "/file", "/away": f"http://localhost:{self.server.server_port}/file"}.get(self.path)
        self.send_response(
            302 if elsewhere else {"/busy": 429 if len(seen) == 1 else 200, "/shut": 401}.get(self.path, 200)
        )
        if elsewhere:
            self.send_header("Location", elsewhere)
        elif self.path != "/cut-silently":
            self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(BODY[:5] if self.path.startswith("/cut") and len(seen) == 1 else BODY)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(machine, monkeypatch):
    for name in http.PROXY_NAMES:
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr("ssl.create_default_context", lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as running:
        running.seen, running.address = [], f"127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize("path", ["/cut", "/cut-silently", "/busy"])
def test_a_download_that_fails_once_is_made_again(server, path):
    stream = io.BytesIO()
    binaries.save(
        Download({}, f"http://{server.address}{path}", sha256=hashlib.sha256(BODY).hexdigest()), stream, Network()
    )
    assert (stream.getvalue(), len(server.seen)) == (BODY, 2)


def test_a_refused_login_is_not_tried_again_or_shown(server):
    with pytest.raises(SlipwayError, match=r"HTTP 401\. Check the user and password") as caught:
        binaries.read_url(f"http://me:hunter2@{server.address}/shut", 100)
    assert (len(server.seen), "hunter2" in str(caught.value)) == (1, False)


def test_the_limit_holds(server):
    assert binaries.read_url(f"http://{server.address}/file", len(BODY)) == BODY
    with pytest.raises(SlipwayError, match="larger than the limit"):
        binaries.read_url(f"http://{server.address}/file", len(BODY) - 1)


@pytest.mark.parametrize(("path", "kept"), [("/moved", True), ("/away", False)])
def test_a_login_follows_a_redirect_only_within_its_site(server, path, kept):
    binaries.read_url(f"http://me:a%40b@{server.address}{path}", 100)
    assert [login for _, login, _ in server.seen] == ["Basic bWU6YUBi", "Basic bWU6YUBi" if kept else None]


def test_the_inventorys_proxy_is_used_in_either_case_except_for_exempt_ranges(server):
    url, env = f"http://{server.address}/file", {"HTTP_PROXY": f"me:a%40b@{server.address}"}
    binaries.read_url(url, 100, Network(env))
    binaries.read_url(url, 100, Network({**env, "NO_PROXY": "a.example, 127.0.0.0/8"}))
    assert server.seen == [(url, None, "Basic bWU6YUBi"), ("/file", None, None)]


@pytest.mark.parametrize(
    ("no_proxy", "exempt"), [("*", True), (".example", True), ("*.example", True), ("m.example:81", False), ("", False)]
)
def test_names_that_are_exempt(no_proxy, exempt):
    assert http.is_exempt("http://m.example:80/file", no_proxy) == exempt


def test_the_trust_store_follows_the_sites_cas_wherever_a_run_dies(machine, monkeypatch):
    anchors, store = machine.root / "anchors", machine.root / "store"
    anchors.mkdir()
    (anchors / "slipway-theirs.crt").write_text("theirs")
    monkeypatch.setattr(site_ca, "_anchors", lambda: str(anchors))
    monkeypatch.setattr(site_ca, "which", lambda name: name)

    def rebuild(command, timeout):
        machine.writing()
        store.write_text(" ".join(sorted(path.read_text() for path in anchors.glob("*.crt"))))

    monkeypatch.setattr(site_ca, "run", rebuild)
    site_ca.trust(["old"], Outcome(), check_mode=True)
    assert os.listdir(anchors) == ["slipway-theirs.crt"]
    site_ca.trust(["old"], Outcome(), check_mode=False)
    machine.assert_converges(lambda: site_ca.trust(["new"], Outcome(), check_mode=False), machine.files)
    assert store.read_text() == "new theirs"
