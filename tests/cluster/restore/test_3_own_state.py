"""What is called saved can be restored, and what a host loses is put back or named."""

import http.client
import json
import re
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

import pytest
from cluster.harness import lab, probes, workload
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until

pytestmark = pytest.mark.full

DIRECTORY = "/srv/snapshots"
TIMER_JOB = "systemctl start slipway-snapshot.service"
KEY = f"{lab.DATA}/server/pki/encryption.json"
SOCKET = "/run/containerd/containerd.sock"


def test_a_lost_key_is_named_spoils_no_snapshot_and_comes_back(scenario):
    scenario.site()
    servers = lab.hosts("server")
    first, key, before = servers[0], lab.read(servers[0], KEY), lab.pids()
    lab.ssh(first, TIMER_JOB)
    good = lab.ssh(first, f"sha256sum {DIRECTORY}/*")
    lab.ssh(first, f"rm {KEY}")

    for _ in range(2):
        assert not lab.succeeds(first, TIMER_JOB)
    scenario.playbook("snapshot", f"--limit={first}", ok=False).assert_fault(first, KEY, "could not be restored")
    assert lab.ssh(first, f"sha256sum {DIRECTORY}/*") == good
    assert f"{first}: {KEY} is missing" in " ".join(scenario.playbook("status").output.split())

    for server in servers[1:]:
        lab.ssh(server, f"mv {KEY} /root/key")
    refused = scenario.site(ok=False)
    for server in servers:
        refused.assert_fault(server, f"{KEY} is missing", "snapshot")
    assert not refused.changed

    lab.ssh(servers[-1], f"mv /root/key {KEY}")
    assert scenario.site("--check").changed == set(servers[:-1])
    assert not lab.exists(first, KEY)
    scenario.site()
    assert [lab.read(server, KEY) == key for server in servers] == [True] * len(servers)
    assert not lab.restarted(before)
    lab.ssh(first, TIMER_JOB)


def test_deleted_nodes_get_their_labels_and_ranges_back_and_containerd_its_socket(scenario, kube):
    server, (deleted, robbed) = lab.hosts("server")[1], lab.hosts("agent")
    labels = {name: node.metadata.labels for name, node in kube.nodes().items()}
    before = lab.pids()

    ours = lab.ssh(robbed, f"stat -c %i {SOCKET}")
    other = f"{lab.argv(robbed, 'containerd')[0]} --root=/srv/other/root --state=/srv/other/state"
    lab.ssh(robbed, f"systemd-run --collect --unit=containerd {other}")
    until("the other containerd's socket", lambda: lab.ssh(robbed, f"stat -c %i {SOCKET}") != ours)
    scenario.site(ok=False).assert_fault(robbed, "containerd.service", "Disable it")
    lab.ssh(robbed, "systemctl stop containerd && rm -r /srv/other")

    with workload.web_pods(kube, [deleted]) as (__, addresses):
        for name in (server, deleted):
            kube.core.delete_node(name)
        scenario.site()
        assert ip_address(addresses[deleted]) in ip_network(kube.nodes()[deleted].spec.pod_cidr)
        url = f"http://{addresses[deleted]}:{workload.PORT}"
        fetch = f"python3 -c 'import urllib.request as r; print(r.urlopen(\"{url}\", timeout=2).read().decode())'"
        until("the page of the pod that stayed", lambda: lab.ssh(robbed, fetch).strip() == deleted)
    assert {name: node.metadata.labels for name, node in kube.nodes().items()} == labels
    assert kube.ready_nodes() == set(lab.hosts())
    assert lab.restarted(before) == {(server, "kubelet"), (deleted, "kubelet"), (robbed, "containerd")}
    assert lab.succeeds(robbed, f"$(dirname {lab.argv(robbed, 'containerd')[0]})/ctr --connect-timeout=2s version")


class OtherETags(BaseHTTPRequestHandler):
    """Passes requests on to the lab's S3, and answers with ETags that are no MD5 sums, as under SSE-KMS."""

    protocol_version = "HTTP/1.1"

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection(urlsplit(lab.S3).netloc, timeout=30)
        headers = {name: value for name, value in self.headers.items() if name.lower() != "expect"}
        connection.request(self.command, self.path, body, headers)
        response = connection.getresponse()
        answer, etag = response.read(), self.server.etag
        connection.close()
        if b"<ListBucketResult" in answer[:200]:
            answer = re.sub(rb"(<ETag>[^<]*?)[0-9a-f]{32}", rb"\g<1>" + etag.encode(), answer)
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, f'"{etag}"' if name.lower() == "etag" else value)
        if response.getheader("Content-Length") is None:
            self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer((lab.GATEWAY, 0), OtherETags) as server:
        server.etag = secrets.token_hex(16)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{lab.GATEWAY}:{server.server_port}"
        server.shutdown()


def test_a_bucket_with_other_etags_keeps_as_many_as_the_server(scenario, endpoint):
    server, folder, kept = lab.hosts("server")[0], f"etags-{secrets.token_hex(4)}", 6
    login = f"RCLONE_S3_ACCESS_KEY_ID={lab.LOGIN[0]} RCLONE_S3_SECRET_ACCESS_KEY={lab.LOGIN[1]}"
    rclone = f"{login} rclone --s3-provider=Other --s3-endpoint=http://{endpoint} --s3-no-check-bucket --retries=1"
    plain = lab.ssh(
        server, f"{rclone} --low-level-retries=1 copyto /etc/passwd :s3:backups/{folder}-plain/x 2>&1; true"
    )
    assert re.search("corrupted|differ", plain)

    config = {
        **scenario.inventory["all"]["vars"]["slipway_server_config"],
        "etcd-snapshot-dir": "/srv/more-snapshots",
        "etcd-snapshot-retention": kept,
        "etcd-s3-endpoint": endpoint,
        "etcd-s3-folder": folder,
    }
    del config["etcd-s3-retention"]
    overlay = {server: {"slipway_server_config": config}}
    scenario.site(f"--limit={server}", overlay=overlay)
    lab.ssh(server, f"for each in $(seq {kept + 1}); do {TIMER_JOB} || exit; systemctl reset-failed; sleep 1; done")
    names = lab.ssh(server, f"{rclone} lsf :s3:backups/{folder}").split()
    assert len(names) == kept
    assert names == [f"{name}.age" for name in lab.ssh(server, "ls /srv/more-snapshots").split()]

    source = json.dumps({"slipway_snapshot": f"s3://backups/{folder}/{names[-1]}"})
    run = scenario.playbook("restore", "--check", CONFIRM, f"--extra-vars={source}", overlay=overlay)
    assert run.changed == set(lab.hosts())
    scenario.site(f"--limit={server}")
    lab.ssh(server, "rm -r /srv/more-snapshots")
    probes.assert_one_cluster(*lab.hosts("server"))
