import sys

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import containerd, registries, toml_writer
from hypothesis import given
from hypothesis import strategies as st

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

TEXT = st.text(st.characters(codec="utf-8"), max_size=8)
VALUES = st.recursive(TEXT | st.booleans() | st.integers(-(2**63), 2**63 - 1), st.lists, max_leaves=3)
TABLES = st.recursive(VALUES, lambda inner: st.dictionaries(TEXT, inner, max_size=3), max_leaves=5)
SETTINGS = {
    "root": "/data/containerd",
    "hosts_directory": "/data/certs.d",
    "registries": registries.parse({"configs": {"docker.io": {"auth": {"identity_token": "t"}}}}, "registries"),
    "pause_image": "pause:1",
    "snapshotter": "native",
    "runc_path": "/data/runc",
    "systemd_cgroup": True,
    "selinux": True,
    "restrict_oom_score_adj": False,
    "apparmor": False,
    "nonroot_devices": True,
    "debug": False,
}


def config(version, **changes):
    return tomllib.loads(containerd.config(version=version, **{**SETTINGS, **changes}))


@given(st.dictionaries(TEXT, TABLES, max_size=3))
def test_toml_parses_back(document):
    assert tomllib.loads(toml_writer.dumps(document)) == document


def test_containerd_1_has_one_cri_table():
    document = config("1.7.24")
    cri = document["plugins"]["io.containerd.grpc.v1.cri"]
    assert (document["version"], cri["sandbox_image"], cri["containerd"]["snapshotter"]) == (2, "pause:1", "native")
    assert cri["containerd"]["runtimes"]["runc"]["options"] == {"BinaryName": "/data/runc", "SystemdCgroup": True}
    assert (cri["enable_selinux"], cri["disable_apparmor"], cri["restrict_oom_score_adj"]) == (True, True, False)
    assert cri["registry"] == {
        "config_path": "/data/certs.d",
        "configs": {"registry-1.docker.io": {"auth": {"identitytoken": "t"}}},
    }


@pytest.mark.parametrize(
    ("version", "cni", "local_pull"),
    [("2.0.5", {"bin_dir": "/opt/cni/bin"}, None), ("v2.1.9", {"bin_dirs": ["/opt/cni/bin"]}, True)],
)
def test_containerd_2_splits_images_from_runtime(version, cni, local_pull):
    document = config(version)
    images, runtime = (document["plugins"][f"io.containerd.cri.v1.{part}"] for part in ("images", "runtime"))
    assert (document["version"], images["pinned_images"]["sandbox"], images["snapshotter"]) == (3, "pause:1", "native")
    assert (images["registry"]["config_path"], images.get("use_local_image_pull")) == ("/data/certs.d", local_pull)
    assert runtime["cni"] == {**cni, "conf_dir": "/etc/cni/net.d"}


@pytest.mark.parametrize(
    ("version", "changes"),
    [("1.6.20", {}), ("latest", {}), ("2.1.9", {"snapshotter": "stargz"}), ("2.1.9", {"hosts_directory": "/a:b"})],
)
def test_settings_that_would_not_work_are_refused(version, changes):
    with pytest.raises(SlipwayError):
        config(version, **changes)


PATHS = st.text(st.characters(codec="utf-8", exclude_categories=("C", "Z")), max_size=8).map("/".__add__)


@given(st.sampled_from(["1.7.24", "2.0.5", "2.1.9"]), TEXT.filter(bool), TEXT, PATHS)
def test_every_rendered_file_gives_back_what_went_in(version, username, password, path):
    entry = {"auth": {"username": username, "password": password}, "tls": {"ca_file": path, "cert_file": path}}
    host = "[2001:db8::5]:5000"
    parsed = registries.parse({"mirrors": {"*": {"endpoint": [host]}}, "configs": {host: entry}}, "registries")
    document = config(version, registries=parsed, root=path)
    (registry,) = (plugin["registry"] for plugin in document["plugins"].values() if "registry" in plugin)
    assert document["root"] == path
    assert {"password": "", **registry["configs"][host]["auth"]} == entry["auth"]
    own, default = map(tomllib.loads, reversed(registries.hosts_files(parsed, "/d", False).values()))
    for table in (own, default["host"][f"https://{host}/v2"]):
        assert (table["ca"], table["client"]) == ([path], [[path, ""]])
