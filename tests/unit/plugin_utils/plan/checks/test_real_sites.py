"""Proxies, pinned checksums and a site's CAs, from the variables to the plan."""

import contextlib
import datetime
import re

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import site_formats
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Invalid
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

PROXY = {"slipway_env": {"HTTPS_PROXY": "http://proxy.example:3128", "NO_PROXY": "a.example", "no_proxy": "b.example"}}


def certificate(name):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime(2030, 1, 1)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    built = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now, now).sign(key, hashes.SHA256())
    return built.public_bytes(serialization.Encoding.PEM).decode()


ROOT, OTHER = certificate("root"), certificate("other")


def exempt(plan, host, component):
    return re.search(r'NO_PROXY="?([^" ]+)', builders.text_of(plan, host, component))[1].split(",")


def test_the_clusters_own_traffic_is_kept_from_the_proxy():
    far = builders.fresh("a1", addresses=[builders.interface("eth0", "198.51.100.7")])
    plan = builders.plan(
        {**builders.fresh_hosts("s1"), "a1": far}, {**PROXY, "slipway_api_endpoint": "api.example:443"}
    )
    own = {"a.example", "b.example", "127.0.0.1", ".cluster.local", "10.42.0.0/16", "10.43.0.0/16", "api.example"}
    assert set(exempt(plan, "s1", "kube-apiserver")) >= {*own, "192.0.2.0/24", "198.51.100.7"}
    assert set(exempt(plan, "a1", "kubelet")) >= {*own, "192.0.2.11"}
    assert "198.51.100.7" not in exempt(plan, "s1", "containerd")


def test_a_node_in_a_known_network_joins_without_a_restart():
    surveys = {**builders.cluster("s1", variables=PROXY), **builders.fresh_hosts("a1")}
    assert Task.RESTART not in builders.plan(surveys, PROXY).steps.get("s1", {})


def test_a_new_ca_reaches_the_host_and_restarts_containerd_alone():
    steps = builders.plan(builders.cluster("s1"), {"slipway_ca_certificates": ROOT}).steps["s1"]
    assert steps[Task.PROVISION].spec.ca_certificates == (ROOT,)
    before, after = (
        builders.plan(builders.fresh_hosts("s1"), each) for each in ({}, {"slipway_ca_certificates": ROOT})
    )
    components = builders.components_of(before, "s1")
    assert [name for name, each in builders.components_of(after, "s1").items() if each != components[name]] == [
        "containerd"
    ]


@pytest.mark.parametrize(
    "written",
    [
        [ROOT, "", OTHER, ROOT],
        f"\ufeffsubject=CN = root\n{ROOT}# The other\n{OTHER}".replace("\n", "\r\n"),
        (ROOT + OTHER).replace("\n", " "),
    ],
    ids=["list", "windows", "folded"],
)
def test_certificates_are_read_however_they_were_saved(written):
    assert site_formats.ca_certificates(written) == (ROOT, OTHER)


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"slipway_ca_certificates": "files/ca.pem"}, "lookup('file'"),
        ({"slipway_ca_certificates": ROOT + OTHER[:200]}, "Certificate 2 is damaged"),
        ({"slipway_ca_certificates": ROOT[:28] + ROOT[93:]}, "Certificate 1 is damaged"),
        ({"slipway_ca_certificates": f"{ROOT}-----BEGIN EC PRIVATE KEY-----"}, "private key"),
        ({"slipway_checksums": {"kubelet": "abc"}}, "not a SHA-256 sum"),
        ({"slipway_checksums": "a" * 64}, "Line 1"),
        ({"slipway_checksums": f"{'a' * 64}  kubelet\n{'b' * 64}  kubelet"}, "two checksums"),
        ({"slipway_architectures": ["amd64", "armv7"]}, "'armv7' is not"),
        ({"slipway_bundle_images": ["--help"]}, "image"),
        ({"slipway_airgap_dir": "https://mirror.example"}, "slipway_mirror"),
    ],
)
def test_bad_values_are_named(variables, said):
    (line,) = builders.report(builders.plan(builders.fresh_hosts("s1"), variables)).splitlines()
    assert line.startswith(f"s1: {next(iter(variables))}: ")
    assert said in line


@given(
    st.lists(st.sampled_from([ROOT[:27], ROOT[27:], ROOT[-26:], "a" * 64, " ", "\n", "*", "#", "é", ","])).map("".join)
)
def test_any_text_gives_a_value_or_a_message(text):
    for read in (site_formats.ca_certificates, site_formats.checksums, site_formats.images, site_formats.architectures):
        with contextlib.suppress(Invalid):
            read(text)


def test_the_pin_with_the_longest_name_is_used_and_files_without_one_are_named():
    url = "https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubelet"
    pins = {"kubelet": "a" * 64, url: f"sha256:{'B' * 64}", "runc.amd64": "c" * 64, "proxy": "d" * 64}
    plan = builders.plan(builders.fresh_hosts("s1"), {"slipway_checksums": pins, "slipway_mirror": "http://m.example"})
    downloads = plan.steps["s1"][Task.PROVISION].spec.downloads
    pinned = {each.url.rpartition("/")[2]: each.sha256 for each in downloads if each.sha256}
    assert pinned == {"kubelet": "b" * 64, "runc.amd64": "c" * 64}
    assert [warning for warning in plan.warnings if "no entry for" in warning and "kube-proxy" in warning]


def test_a_registrys_missing_ca_file_is_named():
    variables = {"slipway_registries": {"configs": {"r.example": {"tls": {"ca_file": "/etc/r.crt"}}}}}
    assert "/etc/r.crt" in "".join(builders.plan(builders.fresh_hosts("s1"), variables).warnings)
    present = builders.fresh("s1", listings={"/etc/r.crt": {"kind": "file", "entries": {}}})
    assert "/etc/r.crt" not in "".join(builders.plan({"s1": present}, variables).warnings)
