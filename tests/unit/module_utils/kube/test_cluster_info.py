import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._kube.cluster_info import read

NODE = {"metadata": {"name": "a1"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.status:
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"gitVersion": "v1.34.3", "items": [NODE]}).encode())


@pytest.fixture
def api(tmp_path, monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.url, server.path = 200, f"http://127.0.0.1:{server.server_port}", f"{tmp_path}/config"
        document = {
            "clusters": [{"name": "c", "cluster": {"server": server.url}}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        }
        (tmp_path / "config").write_text(json.dumps({**document, "current-context": "c"}))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_reads_version_and_nodes(api):
    node = {"name": "a1", "role": "agent", "ready": True, "version": "", "address": ""}
    assert read(api.path, "c") == {"version": "v1.34.3", "endpoint": api.url, "nodes": [node]}


@pytest.mark.parametrize(("status", "message"), [(401, "Check the login"), (0, "cannot be reached from here")])
def test_says_why_the_api_gave_nothing(api, status, message):
    api.status = status
    with pytest.raises(SlipwayError, match=message):
        read(api.path, None)


def test_a_broken_file_is_not_quoted(tmp_path):
    (tmp_path / "config").write_text("users: [hunter2\n")
    with pytest.raises(SlipwayError, match="not a readable kubeconfig") as caught:
        read(f"{tmp_path}/config", None)
    assert "hunter2" not in str(caught.value)


def test_says_how_to_install_the_client(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes", None)
    with pytest.raises(SlipwayError, match="pip install kubernetes"):
        read(f"{tmp_path}/config", None)
