"""A cluster from a bundle alone. The hosts are wiped afterwards, for the install through the proxy."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from cluster.harness import application, lab
from cluster.harness.kube import Kube
from cluster.harness.waiting import until

pytestmark = pytest.mark.before_converge

INVENTORY = [lab.OUTPUT / "inventory.yml"]
BUSYBOX = "docker.io/library/busybox:latest"
PRIVATE = f"{lab.PRIVATE_REGISTRY}/private/busybox:latest"
PACKAGED = {"slipway_packaged": ["servicelb", "traefik"]}
LOGIN = dict(zip(("username", "password"), lab.LOGIN))


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    directory = tmp_path_factory.mktemp("air gap") / "bundle"
    yield directory
    shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture(scope="module")
def by_digest():
    """As charts pin images: by the digest of a list of platforms, here in Docker's format."""
    listed = ["--docker-empty-base", f"--manifest={lab.REGISTRY}/library/busybox", f"--tag={lab.REGISTRY}/site/listed"]
    pushed = subprocess.check_output(["crane", "--insecure", "index", "append", *listed], text=True)
    return f"site/listed:any@{pushed.strip().partition('@')[2]}"


@pytest.fixture
def addons(scenario, chart):
    """Nothing but the chart's values name the private image."""
    manifest = lab.publish(
        "site/note.yaml", b"{apiVersion: v1, kind: ConfigMap, metadata: {name: note, namespace: default}}"
    )
    (charted,) = scenario.inventory["all"]["vars"]["slipway_addons"]
    return [{**charted, "values": {"image": PRIVATE}}, {"name": "note", "url": manifest}]


@pytest.fixture
def make_bundle(scenario, bundle, by_digest, addons):
    registries = yaml.safe_load(INVENTORY[0].read_text())["all"]["vars"]["slipway_registries"]
    variables = {
        **PACKAGED,
        "airgap_dir": str(bundle),
        "slipway_bundle_images": [by_digest],
        "slipway_addons": addons,
        "slipway_registries": {**registries, "configs": {lab.PRIVATE_REGISTRY: {"auth": LOGIN}}},
        "slipway_ca_certificates": lab.CA.read_text(),
    }
    return lambda **options: scenario.playbook("bundle", inventories=INVENTORY, overlay={"all": variables}, **options)


@pytest.fixture
def install(scenario, bundle, server, addons):
    def run(*arguments, ok=True):
        # The server's registries come from its own file.
        overlay = {"all": {"ansible_user": "deploy", "slipway_airgap_dir": str(bundle), "slipway_addons": addons}}
        overlay[server] = {"slipway_registries": "", **PACKAGED}
        return scenario.site(*arguments, inventories=INVENTORY, overlay=overlay, ok=ok)

    return run


def test_the_bundle_is_made_without_calling_a_host(make_bundle, bundle):
    run = make_bundle()
    assert run.changed
    assert not run.calls
    assert lab.LOGIN[1] not in run.output
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=bundle, check=True)


def test_skopeo_completes_what_crane_began_and_then_nothing_is_left_to_do(make_bundle, bundle, tmp_path):
    for name in ("ansible-playbook", "skopeo"):
        (tmp_path / name).symlink_to(shutil.which(name))
    path = [each for each in os.environ["PATH"].split(":") if not shutil.which("crane", path=each)]
    lost = [*bundle.glob("images/*/*coredns*"), *bundle.glob("images/*/*private*"), *bundle.glob("images/*/*_sha256_*")]
    for archive in lost:
        archive.write_bytes(archive.read_bytes()[:1000])
    earlier = lab.log("registry").count("skopeo")
    run = make_bundle(environment={"PATH": ":".join([str(tmp_path), *path])})
    assert run.output.count("- save ") == len(lost) == 3
    assert lab.log("registry").count("skopeo") > earlier
    asked = len(lab.log("mirror"))
    with lab.switched_off("registry"):
        make_bundle().assert_quiet()
    # Only the addons' sources, which can change behind their URLs, are fetched anew.
    assert set(re.findall(r"GET /([^/]+)", lab.log("mirror")[asked:])) == {"files"}


def test_preflight_refuses_what_is_not_the_right_bundle(scenario, bundle, server, agent, tmp_path):
    for name in ("k3s", "k3s-airgap-images-amd64.tar.zst", "k3s-install.sh"):
        (tmp_path / name).touch()
    overlay = {
        "all": {"slipway_version": "1.34.1"},
        server: {"slipway_airgap_dir": str(bundle)},
        agent: {"airgap_dir": str(tmp_path)},
    }
    run = scenario.site(inventories=INVENTORY, overlay=overlay, ok=False)
    run.assert_fault(server, "slipway_airgap_dir", "lacks", "v1.34.1")
    run.assert_fault(agent, "airgap_dir", "k3s's files", "k3s-install.sh")
    assert not run.changed


def test_the_install_needs_neither_mirror_nor_registry(install, run_pod, by_digest, server, agent):
    registries = {"configs": {lab.PRIVATE_REGISTRY: {"auth": LOGIN, "tls": {"ca_file": "/etc/registry-ca.crt"}}}}
    lab.write(server, "/etc/rancher/k3s/registries.yaml", yaml.safe_dump(registries), "600")
    lab.write(server, "/etc/registry-ca.crt", lab.CA.read_text())
    with lab.switched_off("mirror", "registry"):
        run = install()
        kube = Kube()
        for name, image in {"tag": BUSYBOX, "digest": by_digest}.items():
            run_pod(kube, name, agent, image, "Never")
        assert kube.execute("default", "sleeper", "ls /etc/private") == "/etc/private"
        assert kube.core.read_namespaced_config_map("note", "default")
        lookup = "timeout 4 nslookup kubernetes.default.svc.cluster.local"
        until("DNS", lambda: "10.43.0.1\n" in kube.execute("default", "tag", lookup) + "\n")
        application.await_page("404 page not found", lab.address(agent), 80)
        again = install()
    assert "haproxy" in " ".join(run.output.partition("These packages are missing")[2].split()[:20])
    again.assert_quiet()
    assert max(again.calls.values()) <= 5
    for host in (server, agent):
        listed = lab.ssh(host, "/opt/slipway/containerd/*/ctr --namespace=k8s.io images list").splitlines()
        for name in ("registry.k8s.io/pause:", "registry.k8s.io/coredns/coredns:", BUSYBOX, PRIVATE):
            assert any(line.startswith(name) and "io.cri-containerd.pinned=pinned" in line for line in listed), name
        assert lab.ssh(host, "find ~deploy /tmp -name 'bundled-*'") == ""


def test_only_what_a_host_lacks_is_copied_and_a_damaged_file_is_not_installed(install, bundle, agent):
    lab.ssh(agent, f"rm /opt/slipway/runc/*/runc {lab.DATA}/stamps/images.json")
    (runc,) = bundle.rglob("runc.amd64")
    sound = runc.read_bytes()
    runc.write_bytes(sound[:-1])
    install(f"--limit={agent}", ok=False).assert_fault(agent, "checksum", "runc.amd64", "not installed")
    assert not lab.succeeds(agent, "test -e /opt/slipway/runc/*/runc")
    runc.write_bytes(sound)
    output = install(f"--limit={agent}", "-v").output
    assert (output.count("- copy "), output.count("- import ")) == (1, 0)


def test_the_hosts_own_registries_file_opens_a_private_registry(run_pod, server):
    run_pod(Kube(), "pulled", server, PRIVATE)
    lab.add_blank(*lab.hosts())
    lab.KUBECONFIG.unlink()
