"""Each key is replaced while a client writes and a Deployment serves, and each run is killed at every stage."""

import base64
import hashlib
import json
import re

import pytest
from cluster.access import clients
from cluster.access.clients import SERVERS
from cluster.harness import application as app
from cluster.harness import kube, lab, probes
from cluster.harness.addons import get, kubectl, listed, thing
from cluster.harness.scenario import CONFIRM
from cluster.harness.visitor import Visitor
from cluster.harness.waiting import until
from cluster.harness.writer import Writer
from unit.support.site_ca import Certificate

NODES = "/api/v1/nodes"
MOUNTED = "/var/run/secrets/kubernetes.io/serviceaccount"
STAGES = {"ca": 4, "admins": 3, "secrets": 3, "service-accounts": 3}


def rotating(kind, *more):
    return CONFIRM, f"--extra-vars=slipway_rotate={kind}", *more


def stage(host):
    text = lab.ssh(host, f"cat {lab.DATA}/server/pki/keys.json || echo {{}}")
    return (json.loads(text).get("rotation") or {}).get("stage", 0)


def kill_at(scenario, kind, wanted, **options):
    """When one server has that stage, and the others do not yet."""
    running = scenario.start("playbooks/rotate.yml", *rotating(kind), **options)
    try:
        until(f"stage {wanted}", lambda: running.ended or wanted in map(stage, SERVERS), 600, pause=0.1)
        assert not running.ended, running.wait(ok=False).tail
    finally:
        running.kill()


def kill_up_to(scenario, kind, last, **options):
    for wanted in range(5 - STAGES[kind], last + 1):
        kill_at(scenario, kind, wanted, **options)


def finish(scenario, kind, *more, **options):
    if not more:
        kill_at(scenario, kind, 4, **options)
    run = scenario.playbook("rotate", *rotating(kind, *more), **options)
    assert f"The rotation of {kind} is complete" in run.output
    assert [stage(host) for host in SERVERS] == [0, 0, 0]
    return run


def dependents(scenario, kind):
    run = scenario.playbook("rotate", *rotating(kind), ok=False)
    assert "The old one is still trusted" in run.output, run.tail
    return set(re.findall(r"- ((?:Pod|Secret|Node) \S+?)(?:-\w+-\w{5})? ", run.output))


def replace_pods(*names):
    for name in names:
        kubectl("rollout", "restart", f"deployment/{name}")
        until(
            f"the pods of {name}",
            lambda name=name: kubectl("rollout", "status", f"deployment/{name}", "--timeout=50s"),
            200,
        )


def mounted(name):
    return kubectl("exec", "deployment/web", "--", "cat", f"{MOUNTED}/{name}")


def await_web(count=2):
    until("only new pods", lambda: len(listed("default", "pods", "--selector=app=web")) == count)


def assert_works(name):
    """DNS knows a new Service, a new Ingress is served, a pod can call the API, and every node is Ready."""
    service = thing("Service", name, spec={"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8080}]})
    await_web()
    with app.applied(service, app.ingress(name, f"{name}.example", 80)):
        fetch = ("exec", "deployment/web", "--", "timeout", "3", "wget", "-qO-", f"http://{name}/")
        until("the new Service", lambda: kubectl(*fetch).strip() == "web")
        app.await_page("web", lab.address("s1"), 80, host=f"{name}.example")
    assert clients.status("/api", token=mounted("token"), ca=mounted("ca.crt")) == 200
    assert kube.Kube().ready_nodes() == {*SERVERS, "a1", "a2"}
    assert kubectl("get", "--raw=/api/v1/nodes/a2/proxy/healthz") == "ok"


@pytest.fixture(scope="module")
def visitor(scenario, join):
    if "a2" not in kube.Kube().nodes():
        # It is a lab host, and not in the lab's inventory.
        inventory = (lab.OUTPUT / "inventory.yml").read_text()
        lab.command("add", "a2")
        (lab.OUTPUT / "inventory.yml").write_text(inventory)
        join()
    web = app.deployment("web", lifecycle={"preStop": {"exec": {"command": ["sleep", "4"]}}})
    web["spec"].update(replicas=2, strategy={"rollingUpdate": {"maxUnavailable": 0}})
    # A test wipes s3 without a drain, and a pod there would lose requests for a reason other than the rotation.
    elsewhere = {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["s3"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [elsewhere]}}}
    web["spec"]["template"]["spec"].update(terminationGracePeriodSeconds=5, affinity=affinity)
    app.apply(web, app.balancer("web", 8000))
    app.await_page("web", lab.address("s1"), 8000)
    running = Visitor(f"http://{lab.address('s1')}:8000/")
    running.start()
    yield running
    running.done.set()


@pytest.fixture
def load(visitor):
    """The writer's file is old after some rotations, so only what was acknowledged is demanded."""
    writer = Writer("s1")
    writer.start()
    yield writer
    writer.renew()
    writer.assert_nothing_lost()
    writer.stop()
    visitor.assert_served()


def test_it_needs_confirmation_and_every_server(scenario):
    scenario.playbook("rotate", "--extra-vars=slipway_rotate=ca", ok=False).assert_fault("s1", "slipway_confirm")
    assert "trust both, then use the new" in scenario.playbook("rotate", *rotating("admins", "--check")).output
    with lab.powered_off("s3"):
        scenario.playbook("rotate", *rotating("secrets"), ok=False).assert_fault("s3", "needs every server")
    probes.await_servers(*SERVERS)
    assert [stage(host) for host in SERVERS] == [0, 0, 0]


def test_admins(scenario, load):
    exported, on_server = clients.administrator(), clients.identity_in(lab.read("s2", "/etc/slipway/admin.kubeconfig"))
    kill_up_to(scenario, "admins", 3)
    assert "only with slipway_rotate=ca" in finish(scenario, "admins").output
    assert [clients.status(NODES, each) for each in (exported, clients.administrator(), on_server)] == [403, 200, 200]
    assert "system:masters" not in lab.ssh("s2", "kubectl auth whoami")
    assert (
        len(lab.ssh("s1", f"ls {lab.DATA}/server/db/snapshots").split())
        + len(lab.ssh("s2", f"ls {lab.DATA}/server/db/snapshots || :").split())
        >= 2
    )
    scenario.site().assert_quiet()


def test_administrators_that_were_revoked_by_hand_stay_so_until_a_rotation(scenario):
    revoked = clients.administrator()
    kubectl("delete", "clusterrolebinding", "slipway:admins")
    [warning] = scenario.site().warnings
    assert "revoked by hand" in warning and clients.status(NODES, revoked) == 403
    scenario.playbook("rotate", *rotating("admins"))
    assert [clients.status(NODES, each) for each in (revoked, clients.administrator())] == [403, 200]


def test_secrets(scenario, load):
    app.apply(*(thing("Secret", f"secret-{number}", stringData={"value": "precious"}) for number in range(60)))
    kill_up_to(scenario, "secrets", 3)
    finish(scenario, "secrets")
    stored = json.loads(probes.etcdctl("s1", "get --prefix /registry/secrets/ --write-out=json"))["kvs"]
    [name] = {base64.b64decode(entry["value"]).split(b":")[4] for entry in stored}
    assert len(stored) > 60 and name != b"key1"
    assert base64.b64decode(get("default", "secret", "secret-59")["data"]["value"]) == b"precious"
    for host in SERVERS:
        assert "key1" not in lab.read(host, f"{lab.DATA}/server/pki/encryption.json")
        assert "key1" in lab.read(host, f"{lab.DATA}/server/pki-retired-*/encryption.json")


def test_service_accounts(scenario, load):
    secret = thing("Secret", "for-ci", type="kubernetes.io/service-account-token")
    secret["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "default"}
    app.apply(secret)
    old = kubectl("create", "token", "default").strip()
    kill_up_to(scenario, "service-accounts", 3)
    assert dependents(scenario, "service-accounts") == {"Pod default/web", "Secret default/for-ci"}
    assert clients.status("/api", token=old) == 200
    app.delete("secret/for-ci")
    replace_pods("web")
    finish(scenario, "service-accounts")
    assert clients.status("/api", token=old) == 401
    assert_works("after-tokens")


def test_ca_with_a_join_and_a_snapshot_on_the_way(scenario, load, join):
    old_ca, on_server = kube.credentials()[0], lab.ssh("s2", f"cat {lab.DATA}/server/tls/admin.*")
    secret = scenario.inventory["all"]["vars"]["slipway_server_config"]["token"]
    token = f"K10{hashlib.sha256(old_ca.encode()).hexdigest()}::{secret}"
    scenario.keep({"all": {"snapshot_before": scenario.playbook("snapshot").data["slipway_saved_snapshot"]["path"]}})
    kill_up_to(scenario, "ca", 2)
    lab.command("wipe", "s3")
    lab.write("s3", "/etc/audit.yaml", lab.read("s1", "/etc/audit.yaml"))
    scenario.site()
    probes.assert_one_cluster(*SERVERS)
    scenario.playbook("snapshot")
    kill_at(scenario, "ca", 3)
    assert dependents(scenario, "ca") == {"Pod default/web", "Node a2"}
    assert "A rotation of ca is at the stage `use the new`" in scenario.playbook("status").output
    assert clients.status(NODES, on_server, ca=old_ca) == 200
    join(token)
    replace_pods("web")
    finish(scenario, "ca")
    assert clients.status(NODES, on_server) == 401
    assert_works("after-ca")
    join(token)
    assert not join(token).changed
    scenario.site().assert_quiet()
    assert all(old_ca not in lab.read(host, f"{lab.DATA}/agent/ca.crt") for host in (*SERVERS, "a1", "a2"))


def test_the_sites_own_ca_with_an_agent_off(scenario):
    root = Certificate("root")
    own, sibling = Certificate("cluster", root, with_rsa=True), Certificate("sibling", root)
    scenario.remove_node("a2")
    scenario.keep({"all": {"slipway_ca": own.variable}})
    with lab.powered_off("a1"):
        run = finish(scenario, "ca", "--extra-vars=slipway_rotate_force=yes", "--limit=server", "-vvv", "--diff")
    assert "a1 did not answer" in run.output and own.key.splitlines()[3] not in run.output
    assert clients.status(NODES, clients.administrator(), ca=root.text) == 200
    for issuer in (sibling, root):
        intruder = Certificate("intruder", issuer, is_ca=False, group="system:masters")
        assert clients.status(NODES, intruder.chain + intruder.key) == 401
    scenario.site()
    kube.Kube().await_boot("a1")
    assert kubectl("get", "--raw=/api/v1/nodes/a1/proxy/healthz") == "ok"
    scenario.site().assert_quiet()


def test_a_snapshot_from_before_restores_and_says_what_comes_back(scenario):
    path = json.loads((scenario.logs / "kept.json").read_text())["all"]["snapshot_before"]
    current = clients.administrator()
    run = scenario.playbook("restore", CONFIRM, f"--extra-vars=slipway_snapshot={path}")
    [warning] = [text for text in run.warnings if "before a rotation" in text]
    assert "every certificate and kubeconfig of the old CAs" in warning
    assert [clients.status(NODES, each) for each in (current, clients.administrator())] == [401, 200]
    # It has been removed since the snapshot.
    kubectl("delete", "node", "a2")
    scenario.playbook("verify")
