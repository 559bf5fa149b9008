"""The DNS addon's settings, and the provider whose images the lab lacks."""

import json
import subprocess

from ansible_collections.slipway.k8s.plugins.plugin_utils._options.dns import read
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components import dns
from cluster.harness import lab, workload
from cluster.harness.waiting import until

# Gives every name that is asked for the address in its arguments.
NAME_SERVER = """\
import socket, sys
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind((sys.argv[3], int(sys.argv[1])))
while True:
    query, client = server.recvfrom(512)
    question = query[12 : query.index(0, 12) + 5]
    record = bytes.fromhex("c00c00010001000000050004") + socket.inet_aton(sys.argv[2])
    server.sendto(query[:2] + bytes.fromhex("81800001000100000000") + question + record, client)
"""
ANSWERS = {5301: "198.51.100.1", 5302: "198.51.100.2"}


def test_upstream_servers_and_stub_domains_answer_pods(scenario, kube):
    host = lab.hosts("server")[0]
    lab.write(host, "/run/names.py", NAME_SERVER)
    for port, answer in ANSWERS.items():
        command = f"python3 /run/names.py {port} {answer} {lab.address(host)}"
        lab.ssh(host, f"systemd-run --collect --unit=names-{port} {command}")
    upstream, stub = (f"{lab.address(host)}:{port}" for port in ANSWERS)
    settings = {"upstream_servers": upstream, "stub_domains": {"corp.example": stub}}
    try:
        scenario.site("--tags=addons", overlay={"all": {"slipway_dns": settings}})
        with workload.web_pods(kube, [host]) as (namespace, _):
            for name, answer in zip(("www.example.", "wiki.corp.example."), ANSWERS.values()):
                ask = f"nslookup -type=a {name} || true"
                until(name, lambda ask=ask, answer=answer: answer in kube.execute(namespace, host, ask))
    finally:
        lab.ssh(host, "systemctl stop 'names-*'")
    replicas = kube.core.list_namespaced_pod("kube-system", label_selector="k8s-app=kube-dns").items
    assert len([pod for pod in replicas if not pod.metadata.deletion_timestamp]) == 2


def test_the_api_accepts_every_object_of_kube_dns(kube):
    cluster = json.loads(kube.core.read_namespaced_config_map("slipway-cluster", "kube-system").data["settings"])
    settings = {"provider": "kube-dns", "upstream_servers": "192.0.2.53", "tolerations": "infra:NoSchedule"}
    items = dns.objects(cluster, read(settings), 2)
    argv = ["kubectl", "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "-f-"]
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    done = subprocess.run(argv, input=listed, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("serverside-applied") == len(items)


def test_metrics_server_can_have_the_ca_of_the_kubelets(kube):
    published = kube.core.read_namespaced_config_map("slipway-kubelet-ca", "kube-system").data["ca.crt"]
    assert published == lab.read(lab.hosts("server")[0], f"{lab.DATA}/server/pki/kubelet-ca.crt")
