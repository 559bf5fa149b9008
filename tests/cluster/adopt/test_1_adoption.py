"""Three servers and two agents are adopted while an application serves and a client writes."""

import base64
import json
from dataclasses import dataclass

import pytest
import yaml
from cluster.adopt import kubeadm_cluster as kubeadm
from cluster.harness import application as app
from cluster.harness import lab, probes, workload
from cluster.harness.addons import get, kubectl, thing
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.visitor import Visitor
from cluster.harness.waiting import until
from cluster.harness.writer import Writer

NODE_PORT = 30080
TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token"
# Each run is killed at one of these, and the next goes on.
PREPARATION = (
    "Install packages, binaries and kernel settings",
    "Request the cluster's keys",
    "Create the cluster's keys, or send them to new servers",
    "Receive the cluster's keys",
    "Issue certificates",
    "Copy /etc/kubernetes",
    "Take a snapshot",
    "Record the cluster's settings and register its nodes",
)
TURN = "Replace the kubelet and the control plane"


@dataclass
class Application:
    visitor: Visitor
    writer: Writer
    containers: set
    token: str


def containers():
    endpoint = {each for each in Kube().containers("kube-system") if each[0] == "endpoint-s1"}
    assert endpoint
    return Kube().containers("default") | endpoint


def deploy():
    web = app.deployment("web")
    web["spec"]["replicas"] = 2
    service = thing("Service", "web", spec={"type": "NodePort", "selector": {"app": "web"}})
    service["spec"]["ports"] = [{"port": 8080, "nodePort": NODE_PORT}]
    volume = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/srv/data"}}
    lab.ssh("a2", "install -d -o 1000 /srv/data")
    app.apply(
        web,
        service,
        thing("PersistentVolume", "data", spec={**volume, "storageClassName": "by-hand"}),
        app.stateful_set("db", "a2", "by-hand"),
        thing("Secret", "from-kubeadm", stringData={"value": "plain-until-rotated"}),
    )
    for name in ("deployment/web", "statefulset/db", "daemonset/network"):
        kubectl("rollout", "status", name)


@pytest.fixture(scope="module")
def application(scenario):
    if not lab.KUBECONFIG.exists():
        kubeadm.build()
    deploy()
    app.await_page("web", lab.address("a1"), NODE_PORT)
    (scenario.logs / "admin.conf").write_text(lab.KUBECONFIG.read_text())
    visitor, writer = Visitor(f"http://{lab.address('a1')}:{NODE_PORT}/"), Writer("a1", lab.address("s1"), 8443)
    writer.start()
    visitor.start()
    yield Application(visitor, writer, containers(), Kube().execute("default", "db-0", f"cat {TOKEN}"))
    visitor.done.set()
    writer.stop()


def adopt(scenario, *arguments, **options):
    return scenario.playbook("adopt", CONFIRM, *arguments, **options)


def test_a_check_prints_the_variables_and_changes_nothing(scenario, application):
    before = lab.files("s1", "/etc /opt /usr/local /var/lib/apt")
    scenario.site(ok=False).assert_fault("s1", "kubeadm", "playbook adopt")
    run = scenario.playbook("adopt", "--check")
    inventory, patch = kubeadm.printed(run)
    server = inventory["vars"]["slipway_server_config"]
    assert inventory["vars"]["slipway_api_endpoint"] == kubeadm.ENDPOINT
    assert (server["service-cidr"], server["cluster-dns"]) == (["10.96.0.0/12"], ["10.96.0.10"])
    assert server["kube-apiserver-arg"] == [
        f"audit-log-path={kubeadm.AUDIT_LOG}",
        "audit-policy-file=/etc/kubernetes/audit/policy.yaml",
        "event-ttl=2h",
    ]
    assert "max-pods=150" in server["kubelet-arg"] and patch == {"imageGCHighThresholdPercent": 90}
    assert "The static pod /etc/kubernetes/manifests/endpoint.yaml stays" in run.output
    adopt(scenario, ok=False).assert_fault("s2", "kube-apiserver-arg lacks event-ttl")
    kubeadm.use_printed(scenario, run)
    assert scenario.playbook("adopt", "--check").changed == set(lab.hosts())
    assert lab.files("s1", "/etc /opt /usr/local /var/lib/apt") == before and not lab.exists("s1", lab.DATA)


def test_it_refuses_what_it_could_not_adopt(scenario, application):
    other = {"server": {"slipway_host_config": {"service-cidr": "10.96.0.0/16"}}}
    hosts, fewer = yaml.safe_load((lab.OUTPUT / "inventory.yml").read_text()), scenario.logs / "fewer.yml"
    del hosts["all"]["children"]["agent"]["hosts"]["a2"]
    fewer.write_text(yaml.safe_dump(hosts))
    run = scenario.playbook("adopt", inventories=[fewer], overlay=other, ok=False)
    run.assert_fault("s1", "service-cidr is 10.96.0.0/12 in this cluster")
    run.assert_fault("s1", "slipway_version", "has kubernetes 1.33.4")
    run.assert_fault("a2", "not in the inventory")
    run.assert_fault("s1", "slipway_confirm")
    lab.ssh("s3", "iptables -I INPUT -i lo -p tcp --dport 6443 -j REJECT")
    try:
        adopt(scenario, ok=False).assert_fault("s3", "is not ready")
    finally:
        lab.ssh("s3", "iptables -D INPUT -i lo -p tcp --dport 6443 -j REJECT")


def test_a_run_that_is_killed_while_it_prepares_leaves_kubeadm_in_charge(scenario, application):
    for task in PREPARATION:
        scenario.start("playbooks/adopt.yml", CONFIRM).kill_during(task)
    assert all(lab.each(kubeadm.is_kubeadms).values())
    scenario.playbook("reset", CONFIRM, ok=False).assert_fault("s1", "half adopted")


def test_a_server_that_fails_goes_back_and_the_half_adopted_cluster_works(scenario, application):
    planted = {"s2": {"slipway_host_config": {"kube-apiserver-arg+": ["no-such-flag=1"]}}}
    adopt(scenario, overlay=planted, ok=False).assert_fault("s2", "no-such-flag", "runs on kubeadm's files again")
    assert lab.each(kubeadm.is_kubeadms) == {"s1": False, "s2": True, "s3": True, "a1": True, "a2": True}
    assert lab.exists("s2", f"{kubeadm.ETCD_DIRECTORY}/member") and not lab.exists("s2", f"{lab.DATA}/server/formed")
    clients = {server: Kube(server) for server in lab.hosts("server")}
    for name, kube in clients.items():
        kube.core.create_namespaced_secret("default", {"metadata": {"name": name}, "stringData": {"value": name}})
    for kube in clients.values():
        for name in clients:
            assert base64.b64decode(kube.core.read_namespaced_secret(name, "default").data["value"]).decode() == name
        for pod in get("kube-system", "pods", "-lk8s-app=kube-proxy")["items"]:
            assert "iptables" in str(kube.core.read_namespaced_pod_log(pod["metadata"]["name"], "kube-system"))
    scenario.site(ok=False).assert_fault("s1", "half adopted")


def test_runs_that_are_killed_in_a_turn_are_finished_by_the_next(scenario, application):
    for earlier in (0, 2):
        scenario.start("playbooks/adopt.yml", CONFIRM).kill_during(TURN, earlier)
    scenario.start("playbooks/adopt.yml", CONFIRM).kill_during("Record that every host is adopted")
    adopt(scenario)
    assert not any(lab.each(kubeadm.is_kubeadms).values())
    probes.assert_one_cluster(*lab.hosts("server"))


def test_the_application_has_noticed_nothing(scenario, application):
    application.visitor.assert_served()
    application.writer.assert_nothing_lost()
    assert containers() == application.containers
    old = f"--kubeconfig={scenario.logs / 'admin.conf'}"
    assert "s1" in kubectl(old, "get", "nodes")
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": application.token}}
    answer = json.loads(kubectl("create", "--filename=-", "--output=json", stdin=json.dumps(review)))
    assert answer["status"]["authenticated"]


def test_what_kubeadm_was_told_still_holds_and_its_files_are_set_aside(kube):
    assert lab.flag("s3", "kube-apiserver", "event-ttl") == ["2h"]
    kube.core.read_namespaced_secret("from-kubeadm", "default")
    until(
        "the audit log", lambda: lab.succeeds(kube.server, f"grep -q 'slipway:admin.*from-kubeadm' {kubeadm.AUDIT_LOG}")
    )
    settings = json.loads(kubectl("get", "--raw=/api/v1/nodes/a2/proxy/configz"))["kubeletconfig"]
    assert (settings["maxPods"], settings["imageGCHighThresholdPercent"]) == (150, 90)
    assert set(lab.ssh("s1", "cd /etc/kubernetes && find -type f").split()) == {
        *("./endpoint.sh", "./manifests/endpoint.yaml", "./super-admin.conf", "./audit/policy.yaml", "./pki/ca.crt")
    }
    assert lab.exists("s1", "/etc/kubernetes.before-slipway/copy/pki/ca.key")
    assert "before-adoption" in lab.ssh("s1", f"ls {lab.DATA}/server/db/snapshots")
    assert not lab.succeeds("a1", "systemctl enable --now kubelet")
    assert not get("kube-system", "daemonsets") and not get("default", "storageclasses")
    workload.check(kube)
