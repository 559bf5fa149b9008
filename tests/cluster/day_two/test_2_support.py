"""The support archive, and Prometheus with the example's files."""

import base64
import json
import re
import shutil
import tarfile
from urllib.parse import quote

from cluster.harness import application as app
from cluster.harness import lab, probes
from cluster.harness.addons import get, thing
from cluster.harness.waiting import until

EXAMPLE = lab.ROOT / "examples/monitoring"
SNAPSHOTS = f"{lab.DATA}/server/db/snapshots"


def gathered(scenario):
    directory = scenario.logs / "support"
    shutil.rmtree(directory, ignore_errors=True)
    scenario.playbook("support", f"--extra-vars=slipway_support_dir={directory}")
    [path] = directory.iterdir()
    assert path.stat().st_mode & 0o777 == 0o600
    with tarfile.open(path) as archive:
        return {each.name.partition("/")[2]: archive.extractfile(each).read().decode() for each in archive}


def test_the_archive_has_the_logs_and_no_secret(scenario):
    # The kubelet logs all of a container that it cannot start.
    lacking = {"name": "LACKING", "valueFrom": {"secretKeyRef": {"name": "planted", "key": "lacking"}}}
    broken = app.deployment("broken", "a1", env=[{"name": "PLAIN", "value": "canary-environment"}, lacking])
    with app.applied(thing("Secret", "planted", stringData={"value": "canary-in-a-secret"}), broken):
        app.await_event(
            until("its pod", lambda: get("default", "pods", "-lapp=broken")["items"])[0]["metadata"]["name"], "lacking"
        )
        key = f"{lab.DATA}/server/pki/ca.key"
        leak = f"[Service]\nType=oneshot\nExecStart=cat {key} {lab.DATA}/config/kubelet.env\nExecStart=sleep 1\n"
        lab.write("s1", "/etc/systemd/system/slipway-leak.service", leak)
        lab.ssh("s1", "systemctl start slipway-leak")
        assert "canary-proxy" in lab.ssh("s1", "journalctl --unit=slipway-leak")
        texts = gathered(scenario)
        lab.ssh("s1", "rm /etc/systemd/system/slipway-leak.service")
    everything = "\n".join(texts.values())
    assert "default/broken-" in texts["cluster/pods.jsonl"] and "lacking" in texts["cluster/events.jsonl"]
    assert "lacking" in texts["hosts/a1/logs/slipway-kubelet.txt"] and "KUBE-SERVICES" in texts["hosts/s2/rules.txt"]
    assert "HTTPS_PROXY" in texts["hosts/s1/logs/slipway-leak.txt"]
    assert re.findall(".{0,80}canary.{0,20}", everything) == [] and "PRIVATE KEY" not in everything
    assert base64.b64encode(b"canary-in-a-secret").decode() not in everything
    keys = lab.ssh("s1", f"cat {lab.DATA}/server/*/*.key").splitlines()
    assert [line for line in keys if len(line) == 64 and line in everything] == []


def test_it_is_written_with_the_api_down_and_a_host_off(scenario, kube):
    lab.each(lambda host: lab.ssh(host, "systemctl stop slipway-kube-apiserver"), lab.hosts("server"))
    with lab.powered_off("a2"):
        texts = gathered(scenario)
    lab.each(lambda host: lab.ssh(host, "systemctl start slipway-kube-apiserver"), lab.hosts("server"))
    assert texts["not-read.txt"] == "a2\nthe API\n" and "hosts/s1/logs/slipway-kube-apiserver.txt" in texts
    probes.await_servers(*lab.hosts("server"))
    kube.await_boot("a2")


def ask(path):
    return json.loads(app.page(lab.address("a1"), 9090, path=f"/api/v1/{path}"))["data"]


def test_prometheus_scrapes_every_target_and_a_failing_snapshot_fires_its_alert():
    secret = {
        name: base64.b64decode(text).decode()
        for name, text in get("kube-system", "secret", "prometheus-token")["data"].items()
    }
    files = {
        **{name: (EXAMPLE / name).read_text() for name in ("prometheus.yml", "alerts.yml")},
        **{name: secret[name] for name in ("token", "ca.crt")},
        "kubelet-ca.crt": get("kube-system", "configmap", "slipway-kubelet-ca")["data"]["ca.crt"],
    }
    lab.ssh("a1", "DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends prometheus")
    for name, text in files.items():
        lab.write("a1", f"/etc/prometheus/{name}", text)
    assert "9 rules found" in lab.ssh("a1", "promtool check config /etc/prometheus/prometheus.yml")
    lab.ssh("s3", f"rm -rf {SNAPSHOTS}; touch {SNAPSHOTS}; ! systemctl start slipway-snapshot")
    lab.ssh("a1", "systemctl restart prometheus")

    def all_up():
        targets = ask("targets")["activeTargets"]
        assert [(each["scrapeUrl"], each["lastError"]) for each in targets if each["health"] != "up"] == []
        return len(targets) == 4 * 3 + 4 * 5

    until("every target", all_up, 90)
    firing = until(
        "an alert", lambda: [each["labels"] for each in ask("alerts")["alerts"] if each["state"] == "firing"]
    )
    assert [(each["alertname"], each["instance"]) for each in firing] == [("SnapshotFailed", lab.address("s3"))]
    for metric in set(re.findall(r"\b(?:slipway|etcd)_\w+", files["alerts.yml"])):
        assert ask(f"query?query={quote(metric)}")["result"], metric
    lab.ssh("s3", f"rm {SNAPSHOTS}; systemctl start slipway-snapshot")
    lab.ssh("a1", "systemctl disable --now prometheus")
    for resource in ("secrets", "pods", "nodes/proxy"):
        asked = f"kubectl auth can-i get {resource} --as=system:serviceaccount:kube-system:prometheus"
        assert not lab.succeeds("s1", asked)
