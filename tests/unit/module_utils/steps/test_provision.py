import base64
import hashlib
import http.server
import io
import os
import ssl
import tarfile
import threading
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths, stamps
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host import binaries, kernel, packages
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import File
from ansible_collections.slipway.k8s.plugins.module_utils._model.downloads import Download
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import Provision
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import NodeRecord
from ansible_collections.slipway.k8s.plugins.module_utils._steps import provision
from hypothesis import given
from hypothesis import strategies as st


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def archive(*names):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as packed:
        for name in names:
            entry = tarfile.TarInfo(f"release/{name}")
            entry.size = len(name)
            packed.addfile(entry, io.BytesIO(name.encode()))
    return buffer.getvalue()


ARCHIVE = archive("etcd", "README", "etcdctl")
SIGNED = (
    f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{'0' * 64}  other-etcd.tgz\n{sha256(ARCHIVE)}  etcd.tgz\n"
    "-----BEGIN PGP SIGNATURE-----\n\nabc\n-----END PGP SIGNATURE-----\n"
)
SERVED = {
    "/kubectl": b"kubectl",
    "/kubectl.sha256": sha256(b"kubectl").encode(),
    "/etcd.tgz": ARCHIVE,
    "/SHA256SUMS": SIGNED.encode(),
    "/tampered": b"something else",
    "/cut": b"kubectl",
    "/page": b"<html>Please log in</html>",
}


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = SERVED.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body) + (self.path == "/cut")))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def mirror():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://user:hunter2@127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def spec(machine, mirror, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(packages, "install", lambda needs, env: None)
    monkeypatch.setattr(kernel, "load", lambda modules: None)
    monkeypatch.setattr(kernel, "setting_path", lambda name: f"{machine.root}/{name}")
    # Loading the system's CA files for each download would take most of the time.
    monkeypatch.setattr("ssl.create_default_context", lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    (machine.root / "ip_forward").write_text("0")
    kubectl, etcd, etcdctl = (paths.program("all", "1", name) for name in ("kubectl", "etcd", "etcdctl"))
    return Provision(
        record=NodeRecord(data_dir=machine.layout.data),
        packages=[],
        downloads=[
            Download({"": kubectl}, f"{mirror}/kubectl", f"{mirror}/kubectl.sha256"),
            Download({"etcd": etcd, "etcdctl": etcdctl}, f"{mirror}/etcd.tgz", f"{mirror}/SHA256SUMS"),
        ],
        https=False,
        env={},
        files=[File(machine.layout.config("registries/docker.io/hosts.toml"), "mirror")],
        links={paths.KUBECTL_LINK: kubectl},
        directories=[f"{machine.root}/net.d"],
        log=f"{machine.root}/k.log",
        modules=[],
        sysctls={"ip_forward": "1"},
        network_manager=False,
        firewall=None,
        selinux=None,
        node_tool_digest=sha256(b"tool"),
        node_tool=base64.b64encode(b"tool").decode(),
    )


def changes_of(spec, check_mode=False):
    return provision.provision(spec, check_mode).changes


def test_provisioning_killed_at_any_write_converges(machine, spec):
    machine.assert_converges(lambda: changes_of(spec), machine.files)
    assert machine.files()["opt/slipway/all/1/etcdctl"] == (0o755, b"etcdctl")
    assert machine.files()["usr/local/bin/kubectl"][1] == b"kubectl"
    assert stamps.holding(machine.layout)["provision"] == stamps.digest(spec.stamped())
    assert "node_tool" not in spec.stamped()
    assert changes_of(spec) == []


@pytest.mark.parametrize("check_mode", [True, False])
def test_mirrors_and_site_cas_that_are_no_longer_set_go_with_a_reason(spec, monkeypatch, check_mode):
    assert provision.provision(spec, False).notices == []
    monkeypatch.setattr(provision.site_ca, "installed", lambda: [spec.log])
    monkeypatch.setattr(provision.site_ca, "trust", lambda *_: None)
    cas, mirrors = provision.provision(replace(spec, files=[]), check_mode).notices
    assert cas.startswith("slipway_ca_certificates is no longer set")
    assert spec.files[0].path in mirrors and "No registry setting" in mirrors


def test_check_mode_says_the_same_and_writes_nothing(machine, spec):
    said = changes_of(spec, check_mode=True)
    assert os.listdir(machine.root) == ["ip_forward"]
    assert said == changes_of(spec)
    assert "hunter2" not in str(said)


@pytest.mark.parametrize("path", ["ip_forward", "opt/slipway/node.pyz", "data/node.json", "opt/slipway/all/1/etcd"])
def test_drift_breaks_the_stamp_and_is_repaired(machine, spec, path):
    changes_of(spec)
    before = machine.files()
    if path.endswith("etcd"):
        (machine.root / path).unlink()
    else:
        (machine.root / path).write_text("0")
    assert "provision" not in stamps.holding(machine.layout)
    assert len(changes_of(spec)) == 1
    assert machine.files() == before


def test_a_mirror_that_is_no_longer_wanted_goes_with_its_directory(machine, spec):
    changes_of(spec)
    registries = machine.layout.config("registries")
    machine.assert_converges(lambda: changes_of(replace(spec, files=[])), lambda: os.listdir(registries))
    assert os.listdir(registries) == []


@pytest.mark.parametrize(
    ("name", "checksums", "said"),
    [
        ("tampered", "kubectl.sha256", "checksum of .* is wrong"),
        ("cut", "kubectl.sha256", "cut off"),
        ("absent", "kubectl.sha256", "HTTP 404"),
        ("kubectl", "SHA256SUMS", "holds no checksum"),
        ("kubectl", "page", "holds no checksum"),
    ],
)
def test_a_bad_download_installs_nothing(machine, spec, mirror, name, checksums, said):
    spec = replace(spec, downloads=[Download(spec.downloads[0].files, f"{mirror}/{name}", f"{mirror}/{checksums}")])
    with pytest.raises(SlipwayError, match=said) as caught:
        changes_of(spec)
    assert "hunter2" not in str(caught.value)
    assert list(machine.files()) == ["ip_forward"]


@given(
    st.permutations(["runc.arm64", "runc.amd64", "runc.amd64.asc"]),
    st.sampled_from(["  ", " *", "\t./"]),
    st.booleans(),
)
def test_the_checksum_is_found_in_any_list(names, gap, from_windows):
    listing = "".join(f"{sha256(name.encode()).upper()}{gap}{name}\n" for name in names)
    listing = "\ufeff" + listing.replace("\n", "\r\n") if from_windows else listing
    assert binaries.checksum_for(listing, "runc.amd64") == sha256(b"runc.amd64")
    assert binaries.checksum_for(listing, "runc") == ""


def test_from_a_bundle_only_what_is_absent_is_asked_for_and_then_verified(machine, spec, tmp_path):
    changes_of(spec)
    kubectl, etcd = (download.files for download in spec.downloads)
    downloads = [
        Download(kubectl, bundled="kubectl", sha256=sha256(b"kubectl")),
        Download(etcd, bundled="etcd.tgz", sha256=sha256(ARCHIVE)),
    ]
    spec = replace(spec, downloads=downloads)
    os.unlink(etcd["etcd"])
    assert changes_of(spec, check_mode=True) == ["copy etcd.tgz"]
    assert provision.provision(spec, False).output == {"lacks": ["etcd.tgz"]}
    delivered = replace(spec, delivered={"etcd.tgz": str(tmp_path / "copy")})
    (tmp_path / "copy").write_bytes(archive("etcd", "etcdctl"))
    with pytest.raises(SlipwayError, match=r"checksum of etcd\.tgz from slipway_airgap_dir is wrong"):
        changes_of(delivered)
    assert not os.path.exists(etcd["etcd"])
    (tmp_path / "copy").write_bytes(ARCHIVE)
    assert changes_of(delivered) == ["copy etcd.tgz"]
    assert stamps.holding(machine.layout)["provision"] == stamps.digest(spec.stamped())
