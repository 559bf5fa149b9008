"""What the user brings: an etcd on a host of its own, its certificates, and a cloud controller."""

import hashlib
import json
from pathlib import Path

import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509 as pki
from cluster.harness import lab
from cluster.harness.waiting import until

TLS = "/etc/site etcd"
HOME = "/srv/etcd"
CONTROLLER = "cloud-controller-manager"
_INVENTORY, _ALL = lab.OUTPUT / "inventory.yml", lab.OUTPUT / "inventory-all.yml"
_FETCH = """
import sys, tarfile, urllib.request
with tarfile.open(fileobj=urllib.request.urlopen(sys.argv[1]), mode="r|gz") as archive:
    for member in archive:
        member.name = member.name.rpartition("/")[2]
        if member.name in ("etcd", "etcdctl"):
            archive.extract(member, sys.argv[2], filter="data")
"""


def _whole_lab():
    if _INVENTORY.read_text().startswith("# Written by lab/lab"):
        _ALL.write_text(_INVENTORY.read_text())
    return yaml.safe_load(_ALL.read_text())["all"]


def cast():
    """The first server, the second, the agent, and the host of etcd."""
    groups = _whole_lab()["children"]
    return (*groups["server"]["hosts"], *groups["agent"]["hosts"])


def etcd_url(port=2379):
    return f"https://{lab.address(cast()[3])}:{port}"


def list_hosts(*names):
    whole, program = _whole_lab(), Path(__file__).with_name("cloud_controller.py").read_bytes()
    for group in whole["children"].values():
        group["hosts"] = {name: entry for name, entry in group["hosts"].items() if name in names}
    whole["vars"].update(
        etcd_url=etcd_url(),
        controller_url=lab.publish("outside_services/controller", program),
        controller_sha256=hashlib.sha256(program).hexdigest(),
    )
    _INVENTORY.write_text(yaml.safe_dump({"all": whole}))


def set_up_etcd():
    host, version = cast()[3], _whole_lab()["vars"]["slipway_versions"]["etcd"]
    release = f"{lab.MIRROR}/github.com/etcd-io/etcd/releases/download/v{version}"
    lab.python(host, _FETCH, f"{release}/etcd-v{version}-linux-amd64.tar.gz", HOME)
    ca_key = pki.new_key()
    files = {"ca.crt": pki.authority("site", ca_key)}
    for name, usages, hosts in (("server", ("client", "server"), [lab.address(host)]), ("client", ("client",), [])):
        key = files[f"{name}.key"] = pki.new_key()
        files[f"{name}.crt"] = pki.issue(files["ca.crt"], ca_key, pki.public_key(key), name, (), usages, hosts)
    _write(host, HOME, files)
    start_etcd()


def _write(host, directory, files):
    source = "import json, pathlib, sys\nhome = pathlib.Path(sys.argv[1])\nhome.mkdir(0o700, exist_ok=True)\n"
    lab.python(
        host, f"{source}for name, text in {json.dumps(files)}.items(): (home / name).write_text(text)", directory
    )


def start_etcd(port=2379):
    url = etcd_url(port)
    flags = "--cert-file=server.crt --key-file=server.key --trusted-ca-file=ca.crt --client-cert-auth"
    lab.ssh(
        cast()[3],
        f"systemctl stop site-etcd; systemd-run --collect --unit=site-etcd --working-directory={HOME} {HOME}/etcd "
        f"--name=site --listen-client-urls={url} --advertise-client-urls={url} {flags}",
    )
    until("the external etcd", lambda: etcdctl("member list", port))


def etcdctl(words, port=2379):
    identity = "--cacert=ca.crt --cert=client.crt --key=client.key"
    return lab.ssh(cast()[3], f"cd {HOME} && ./etcdctl --endpoints={etcd_url(port)} {identity} {words}")


def give_tls_files(server):
    _write(
        server, TLS, {name: lab.read(cast()[3], f"{HOME}/{name}") for name in ("ca.crt", "client.crt", "client.key")}
    )


def controller_log(server):
    return lab.ssh(server, f"journalctl --quiet --output=cat --identifier=slipway-{CONTROLLER}").splitlines()


def options(host, **values):
    return {host: {"slipway_host_config": {key.replace("_", "-"): value for key, value in values.items()}}}
