import datetime
import ipaddress
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base.urls import url_for
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import Api, ApiError, probe
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

KEY = ec.generate_private_key(ec.SECP256R1())


def issue(path, name, authority_id=True):
    """A certificate and its key in one file, as the kubelet keeps them."""
    now, day, public = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1), KEY.public_key()
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={common}") for common in ("ca", name))
    builder = x509.CertificateBuilder(issuer, subject, public, x509.random_serial_number(), now - day, now + day)
    for extension, critical in [
        (x509.BasicConstraints(name == "ca", None), True),
        (x509.KeyUsage(True, False, False, False, False, name == "ca", False, False, False), True),
        (x509.SubjectKeyIdentifier.from_public_key(public), False),
        (x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False),
        *([(x509.AuthorityKeyIdentifier.from_issuer_public_key(public), False)] if authority_id else []),
    ]:
        builder = builder.add_extension(extension, critical)
    pem = serialization.Encoding.PEM
    key = KEY.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(KEY, hashes.SHA256()).public_bytes(pem) + key)
    return str(path)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        certificate = self.connection.getpeercert()
        self.server.seen.append(
            SimpleNamespace(
                line=f"{self.command} {self.path}",
                headers=self.headers,
                body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
                port=self.client_address[1],
                user=certificate and certificate["subject"][0][0][1],
            )
        )
        status, body, *hang_up = self.server.answers.pop(0)
        self.close_connection = bool(hang_up)
        if status:
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response_only(status)
            if status == 429:
                self.send_header("Retry-After", "3")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.ca, server.answers, server.seen = issue(tmp_path / "ca", "ca"), [], []
    server.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=server.ca)
    server.tls.verify_mode = ssl.CERT_OPTIONAL
    server.tls.load_cert_chain(issue(tmp_path / "server", "server"))
    server.socket = server.tls.wrap_socket(server.socket, server_side=True)
    server.url = url_for(*server.server_address)
    server.api = Api(server.url, server.ca, issue(tmp_path / "client", "first"), token="t0ken\n")
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield server
    server.api.close()
    server.shutdown()
    server.server_close()


def test_ipv6_addresses_get_brackets_once():
    assert url_for("2001:db8::1", 6443) == url_for("[2001:db8::1]", 6443) == "https://[2001:db8::1]:6443"


def test_pages_are_followed_on_one_connection(server):
    server.answers += [(200, {"items": [1], "metadata": {"continue": "a+b"}}), (200, {"items": [2], "metadata": {}})]
    assert server.api.items("/x?labelSelector=a") == [1, 2]
    first, second = server.seen
    assert second.line == "GET /x?labelSelector=a&limit=100&continue=a%2Bb"
    assert (first.port, first.headers["Authorization"]) == (second.port, "Bearer t0ken")


def test_absence_is_an_answer_and_other_failures_carry_the_message(server):
    server.answers += [(404, {}), (404, {}), (200, {}), (403, {"message": "not yours"}), (200, "<html>")]
    assert [server.api.get("/x"), server.api.delete("/x"), server.api.delete("/x")] == [None, False, True]
    with pytest.raises(ApiError, match="not yours") as caught:
        server.api.get("/x")
    assert caught.value.status == 403
    with pytest.raises(ApiError, match="not JSON"):
        server.api.get("/x")


def test_apply_is_forced_and_its_body_survives_a_yaml_parser(server):
    server.answers += [(200, {}), (200, {})]
    body = {"text": "é \U0001f600 \x7f \x85 \u2028 \uffff"}
    server.api.apply("/x", body, dry_run=True)
    server.api.patch("/x", [], "json")
    assert server.seen[0].line == "PATCH /x?fieldManager=slipway&force=true&dryRun=All"
    assert yaml.safe_load(server.seen[0].body) == body
    types = [request.headers["Content-Type"] for request in server.seen]
    assert types == ["application/apply-patch+yaml", "application/json-patch+json"]


@pytest.mark.parametrize("last", [(200, {}, "hang up"), (401, {})])
def test_a_new_connection_presents_the_rotated_certificate(server, tmp_path, last):
    server.answers += [last, (200, "fine")]
    try:
        server.api.get("/x")
    except ApiError as error:
        assert error.status == last[0]
    issue(tmp_path / "client", "second")
    assert server.api.text("/x") == "fine"
    assert [request.user for request in server.seen] == ["first", "second"]


def test_a_connection_that_outlives_its_certificate_is_replaced_unnoticed(server, tmp_path):
    server.answers += [(200, {}), (401, {}), (200, "fine")]
    server.api.get("/x")
    issue(tmp_path / "client", "second")
    assert server.api.text("/x") == "fine"
    assert [request.user for request in server.seen] == ["first", "first", "second"]


def test_there_is_only_one_reconnect(server):
    server.answers += [(200, {})] + [(None, None, "hang up")] * 3
    server.api.get("/x")
    with pytest.raises(ApiError, match="connection closed") as caught:
        server.api.get("/x")
    assert (caught.value.status, len(server.seen)) == (0, 3)


def test_a_post_is_never_sent_twice(server):
    server.answers += [(200, {}), (0, "", "hang up"), (201, {})]
    api = Api(server.url, server.ca)
    api.get("/a")
    with pytest.raises(ApiError, match="connection closed"):
        api.create("/a", {})
    assert [each.line for each in server.seen] == ["GET /a", "POST /a"]


def test_a_busy_server_is_asked_again_when_it_says_but_not_for_an_eviction(server, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    server.answers += [(429, "busy"), (201, {"made": 1}), (429, "budget"), (429, "busy")]
    assert Api(server.url, server.ca).create("/a", {}) == {"made": 1}
    with pytest.raises(ApiError, match="budget"):
        Api(server.url, server.ca).create("/pods/a/eviction", {})
    with pytest.raises(ApiError, match="busy"):
        Api(server.url, server.ca, timeout=2).get("/a")
    assert slept == [3]


def test_a_watch_yields_events_until_it_expires(server):
    events = [{"type": "ADDED", "object": {}}, {"type": "ERROR", "object": {"code": 410, "message": "too old"}}]
    server.answers.append((200, "\n".join(map(json.dumps, events))))
    watch = server.api.watch("/x", "7")
    assert next(watch) == events[0]
    with pytest.raises(ApiError, match="too old") as caught:
        next(watch)
    assert caught.value.status == 410
    assert "watch=true&resourceVersion=7" in server.seen[0].line


def test_probe_gives_short_reasons(server, tmp_path):
    server.answers += [(200, "ok"), (500, "[+]ping ok\n[-]etcd failed\n")]
    assert probe(server.url + "/readyz", server.ca) == ""
    assert probe(server.url, server.ca) == "HTTP 500: etcd failed"
    assert "not trusted" in probe(server.url)
    assert "cannot load" in probe(server.url, str(tmp_path / "absent"))
    assert "not a URL" in probe("https://[oops")


def test_verification_is_strict(server, tmp_path):
    server.tls.load_cert_chain(issue(tmp_path / "server", "server", authority_id=False))
    assert "Authority Key Identifier" in probe(server.url, server.ca)
