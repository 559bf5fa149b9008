"""Each option is seen at work, on a host or in the API."""

import json
import re

from cluster.harness import lab
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until
from cluster.harness.workload import IMAGE

DATA = "'/srv/node state'"
CTR = "/opt/slipway/containerd/*/ctr --namespace=k8s.io"


def kubectl(*words):
    return lab.command("exec", "--", "kubectl", *words).stdout


def nodes():
    """By host. The agent's name has a suffix."""
    return {node["metadata"]["name"][:2]: node for node in json.loads(kubectl("get", "nodes", "-ojson"))["items"]}


def start_pod(name, host, image, *options):
    spec = {"spec": {"nodeName": nodes()[host]["metadata"]["name"], "terminationGracePeriodSeconds": 1}}
    script = "echo page >/var/www/index.html; exec httpd -f -p 8080 -h /var/www"
    kubectl("run", name, f"--image={image}", f"--overrides={json.dumps(spec)}", *options, "--", "sh", "-c", script)
    kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=90s")


def test_pods_find_each_other_in_the_chosen_ranges_and_domain():
    start_pod("web", "s1", IMAGE)
    start_pod("client", "a1", IMAGE)
    kubectl("expose", "pod", "web", "--port=8080")
    fetch = ("exec", "client", "--", "timeout", "4", "wget", "-qO-", "http://web.default.svc.site.example:8080/")
    until("the page", lambda: kubectl(*fetch) == "page\n")
    assert kubectl("get", "pod", "web", "-ojsonpath={.status.podIP}").startswith("10.60.")
    resolver = kubectl("exec", "client", "--", "cat", "/etc/resolv.conf")
    assert "10.61.0.10" in resolver
    assert "own.example" in resolver
    for host in ("s1", "a1"):
        assert re.search(r"vxlan id 9 .*dstport 4789", lab.ssh(host, "ip -d link show slipway.vx"))


def test_the_agent_follows_its_own_files():
    agent = nodes()["a1"]
    assert re.fullmatch(r"a1-[0-9a-f]{8}", agent["metadata"]["name"])
    assert agent["status"]["capacity"]["pods"] == "77"
    assert "balancer" not in lab.running("a1")
    assert "kube-proxy" in lab.ssh("a1", "nft list tables")
    assert lab.ssh("a1", f"{CTR} snapshots --snapshotter=native list").count("Active") >= 2


def test_the_server_follows_its_options():
    assert {"type": "ExternalDNS", "address": "s1.site.example"} in nodes()["s1"]["status"]["addresses"]
    listening = lab.ssh("s1", "ss -Hltn").split()
    assert {"192.0.2.11:7443", "192.0.2.11:10250", "127.0.0.1:7444", "192.0.2.11:2381"} <= set(listening)
    assert lab.ssh("s1", "stat -c '%a %G' /etc/rancher/k3s/k3s.yaml") == "640 deploy\n"
    assert "s1" in lab.ssh("s1", "sudo -u deploy kubectl --kubeconfig=/etc/rancher/k3s/k3s.yaml get nodes")
    assert not lab.exists("s1", "/etc/systemd/system/slipway-snapshot.timer")
    assert not lab.exists("s1", lab.DATA)
    kubectl("create", "secret", "generic", "hidden", "--from-literal=a=b")
    until("the Secret", lambda: lab.succeeds("s1", f"grep -rqa k8s:enc:secretbox {DATA}/server/db/etcd"))


def test_later_runs_are_quiet(scenario):
    # slipway-sync has added the agent to ufw's rules since the install, so the first of them looks those rules over.
    for most_calls in (6, 5):
        run = scenario.site()
        run.assert_quiet()
        assert max(run.calls.values()) <= most_calls


def test_an_archive_is_imported_and_a_name_is_added_without_a_restart(scenario):
    carried = "docker.io/library/carried:1"
    lab.ssh("s1", f"mkdir {DATA}/agent/images && {CTR} images tag {IMAGE} {carried}")
    lab.ssh("s1", f"{CTR} images export - {carried} | gzip >{DATA}/agent/images/a.tar.gz && {CTR} images rm {carried}")
    processes = lab.pids()
    scenario.site(overlay={"s1": {"slipway_host_config": {"tls-san": "late.example"}}})
    assert not lab.restarted(processes)
    start_pod("carried", "s1", "extra.example/library/carried:1", "--image-pull-policy=Never")
    assert "pinned" in lab.ssh("s1", f"{CTR} images list name=={carried}")
    until("the new name to be served", lambda: kubectl("--tls-server-name=late.example", "get", "--raw=/readyz"))


def test_with_no_pod_network_the_run_succeeds_with_a_notice(scenario):
    scenario.playbook("reset", CONFIRM)
    lab.command("remove", "a1")
    bare = {"s1": {"slipway_host_config": {"flannel-backend": "none", "flannel-conf": ""}}}
    run = scenario.site(overlay=bare)
    assert "flannel-backend is none" in "".join(run.warnings)
    assert "NotReady" in kubectl("get", "nodes")
    assert lab.ssh("s1", "ls /etc/cni/net.d") == ""
    assert not scenario.site(overlay=bare).changed
