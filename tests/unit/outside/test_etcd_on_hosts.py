"""Against a stand-in for etcd's HTTP side on loopback, with certificates of the kind that sites have."""

import base64
import http.server
import json
import ssl
import threading

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils import (
    _cluster_lock,
    _datastore,
    _etcd_config,
    _etcd_info,
    _files,
    _keys,
    _outside_etcd,
    _pem,
    _x509,
)
from ansible_collections.slipway.k8s.plugins.module_utils._errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import Etcd
from ansible_collections.slipway.k8s.plugins.module_utils._layout import Layout
from hypothesis import given
from hypothesis import strategies as st

OURS, THEIRS = "a" * 64, "b" * 64


def matching(store, prefix):
    return [
        {"value": base64.b64encode(value.encode()).decode()} for key, value in store.items() if key.startswith(prefix)
    ]


@pytest.fixture
def store():
    return {}


@pytest.fixture
def access(tmp_path, store):
    class Gateway(http.server.BaseHTTPRequestHandler):
        def do_GET(self, answer=None):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer or {"health": "true"}).encode())

        def do_POST(self):
            key = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["key"]
            self.do_GET({"header": {}, "kvs": matching(store, base64.b64decode(key).decode())})

    ca_key, key = _x509.new_key(), _x509.new_key()
    ca = _x509.authority("site", ca_key)
    certificate = _x509.issue(ca, ca_key, _x509.public_key(key), "etcd", (), ("client", "server"), ["127.0.0.1"])
    files = {}
    for name, text in {"cafile": ca, "certfile": certificate, "keyfile": key}.items():
        _files.write(files.setdefault(name, str(tmp_path / name)), text.replace("\n", "\r\n"))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=ca)
    context.load_cert_chain(files["certfile"], files["keyfile"])
    with http.server.HTTPServer(("127.0.0.1", 0), Gateway) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        urls = [f"https://127.0.0.1:{server.server_port}"]
        own = {"data_dir": str(tmp_path / "data"), "etcdctl": str(tmp_path / "absent"), "node_name": "s1"}
        yield {**own, "etcd_endpoints": urls, "datastore": {"endpoints": urls, **files}}
        server.shutdown()


@pytest.fixture
def etcdctl(monkeypatch, store):
    def ask(etcd, *words, stdin=None):
        if words[0] == "get":
            return {"kvs": matching(store, words[1])}
        _, key, value = stdin.splitlines()[2].split()
        return {"succeeded": store.setdefault(key, value) is value}

    monkeypatch.setattr(Etcd, "ask", ask)


@pytest.mark.parametrize(
    ("held", "ca", "founding", "words"),
    [
        ({}, "", True, ""),
        ({_outside_etcd.CLAIM: OURS, "/registry/pods": ""}, OURS, False, ""),
        ({}, OURS, False, "does not hold this cluster's data"),
        ({"/registry/pods": ""}, "", True, "did not set up"),
        ({_outside_etcd.CLAIM: THEIRS}, "", True, "already holds a cluster"),
        ({_outside_etcd.CLAIM: THEIRS}, OURS, False, "already holds a cluster"),
    ],
)
def test_a_bare_host_sees_whose_data_it_is(access, store, held, ca, founding, words):
    store.update(held)
    problem = _outside_etcd.survey(access, ca, not founding)["problem"]
    assert words in problem
    assert bool(problem) == bool(words)


def test_a_dead_endpoint_is_a_fault_only_while_it_is_new(access):
    wrong = access["etcd_endpoints"][0].replace("127.0.0.1", "localhost")
    access["datastore"]["endpoints"].append(wrong)
    spec = {"access": access, "ca": "", "founding": True}
    assert _datastore.problem(access["datastore"]) == ""
    assert wrong in _outside_etcd.look({**spec, "known": [wrong]}, False).notices[0]
    with pytest.raises(SlipwayError, match="not trusted"):
        _outside_etcd.look({**spec, "known": []}, False)


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("cafile", lambda text: "\ufeff" + text, "byte order mark"),
        ("cafile", lambda text: text[:90] + text[150:], "is damaged"),
        ("certfile", lambda text: "", "holds no certificate"),
        ("keyfile", lambda text: _x509.new_key(), "do not belong together"),
        ("keyfile", lambda text: text.replace("BEGIN EC", "BEGIN ENCRYPTED"), "has a passphrase"),
    ],
)
def test_a_bad_tls_file_is_named(access, name, spoil, words):
    path = access["datastore"][name]
    _files.write(path, spoil(_files.read_text(path)))
    problem = _datastore.problem(access["datastore"])
    assert f"datastore-{name} {path}" in problem
    assert words in problem


def found(access, create=True):
    spec = {"create": create, "founding": {"token": "t"}, "encryption_provider": "aescbc", "receivers": {}}
    return _keys.share({**spec, "data_dir": access["data_dir"], "claim": access}, False)


def test_no_keys_are_made_over_data(access, store, etcdctl):
    store["/registry/pods"] = ""
    with pytest.raises(SlipwayError, match="did not set up"):
        found(access)
    assert _files.mode_of(Layout(access["data_dir"]).keys) is None


def test_a_server_is_marked_only_where_it_finds_its_own_claim(access, store, etcdctl):
    layout = Layout(access["data_dir"])
    found(access)
    assert store == {_outside_etcd.CLAIM: _pem.file_hash(layout.key("ca.crt"))}
    assert not found(access, create=False).changes
    store.clear()
    with pytest.raises(SlipwayError, match="does not hold"):
        _outside_etcd.attach({"access": access}, False)
    assert _files.mode_of(layout.formed) is None
    found(access, create=False)
    _outside_etcd.attach({"access": access}, False)
    assert _files.mode_of(layout.formed)


def test_a_servers_turn_needs_the_other_api_servers(access, monkeypatch):
    monkeypatch.setattr(Etcd, "call", lambda *_, **__: '{"ID": 1, "succeeded": true}')
    monkeypatch.setattr(_cluster_lock, "_servers", lambda access: {"s1": "own:6443", "s2": "other:6443"})
    down = {"https://own:6443/readyz"}
    monkeypatch.setattr(_cluster_lock, "probe", lambda url, ca_file: "down" * (url in down))
    with _cluster_lock.server_turn(access, 0):
        down.add("https://other:6443/readyz")
    with pytest.raises(SlipwayError, match="API server on s2"), _cluster_lock.server_turn(access, 0):
        pytest.fail("it went ahead")


def test_etcd_info_on_a_bare_host(tmp_path):
    info = _etcd_info.info(str(tmp_path))
    assert {key: value for key, value in info.items() if value} == {"kind": "none"}


def test_etcd_info_with_etcd_down_in_a_founding(tmp_path):
    layout, peer = Layout(str(tmp_path)), "https://192.0.2.11:2380"
    access = {"data_dir": layout.data, "etcdctl": str(tmp_path / "absent"), "etcd_endpoints": ["https://127.0.0.1:1"]}
    _files.write_json(layout.record, {"access": access})
    options = {"name": "0123", "initial_advertise_peer_urls": peer, "initial_cluster": f"0123={peer}"}
    _etcd_config.write({**options, "data_dir": layout.etcd, "initial_cluster_state": "new"})
    info = _etcd_info.info(layout.data)
    assert (info["kind"], info["name"], info["peer_url"], info["state"]) == ("local", "0123", peer, "new")
    assert (info["initial_cluster"], info["live"], info["members"]) == (f"0123={peer}", False, [])


@given(st.text(min_size=1, max_size=12))
def test_a_setting_is_read_as_it_was_written(name):
    assert _etcd_info.setting(_etcd_config.render({"name": name}), "name") == name
