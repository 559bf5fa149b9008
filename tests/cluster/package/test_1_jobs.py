"""Each job has a fresh copy of the project and an empty home, so all that it knows comes from the hosts."""

import base64
import json

import pytest
from cluster.harness import awx, lab, outsider, runs

CREDENTIAL = {"passphrase": "canary-{{ passphrase }}-5d1e", "token": "canary-token-7c41f09be2a6"}


@pytest.fixture(scope="module")
def hosts():
    lab.add_blank(*lab.hosts())
    return lab.hosts()


@pytest.fixture(scope="module")
def launch(scenario, hosts):
    """As in a workflow, a job gets the artifacts of those before it."""
    artifacts = {}

    def run(name, agents, answers=None, limit=None, warns=False):
        log = scenario.logs / f"job-{len(list(scenario.logs.glob('job-*')))}-{name}.log"
        inventory = outsider.groups(hosts[:1], agents)
        job = awx.launch(name, inventory, CREDENTIAL, log, variables={**artifacts, **(answers or {})}, limit=limit)
        artifacts.update(job.artifacts)
        assert bool(runs.warnings_but_for_versions(job.output)) == warns, log
        said = json.dumps(job.events)
        assert "SSH: EXEC" in said
        assert [secret for secret in secrets(hosts[0]) if secret in said] == [], log
        return job

    return run


def secrets(server):
    keys = f"{lab.DATA}/server/pki"
    cipher = json.loads(lab.read(server, f"{keys}/encryption.json"))["resources"][0]["providers"][0]
    tokens = lab.ssh(server, "kubectl get secrets -n kube-system -o jsonpath='{.items[*].data.token-secret}'").split()
    assert tokens, "The credential's token has not reached the cluster."
    return [
        "canary-",
        "PRIVATE KEY",
        lab.read(server, f"{keys}/ca.key").splitlines()[2],
        next(iter(cipher.values()))["keys"][0]["secret"],
        *tokens,
        *(base64.b64decode(token).decode() for token in tokens),
    ]


def result(playbook, server, agents=(), check_mode=False):
    version = json.loads(lab.ssh(server, "kubectl get --raw /version"))["gitVersion"]
    return {
        "playbook": playbook,
        "check_mode": check_mode,
        "cluster": "default",
        "version": version.removeprefix("v"),
        "endpoint": f"https://{lab.address(server)}:6443",
        "ca_hash": lab.ssh(server, f"sha256sum {lab.DATA}/server/pki/ca.crt").split()[0],
        "nodes": [{"name": server, "role": "server"}, *({"name": agent, "role": "agent"} for agent in agents)],
        "not_done": [],
    }


def test_install_with_blank_answers(launch, hosts):
    job = launch("site", [], {"slipway_serial": "", "slipway_drain_timeout": ""})
    assert job.artifacts == {"slipway_result": result("site", hosts[0])}
    assert outsider.ready_nodes(hosts[0]) == {hosts[0]}


def test_a_check_job_finds_no_drift(launch, hosts):
    job = launch("check", [])
    assert not job.changed
    assert job.artifacts == {"slipway_result": result("site", hosts[0], check_mode=True)}


def test_add_an_agent_with_a_limit(launch, hosts):
    server, agent = hosts
    before = lab.pids([server])
    job = launch("site", [agent], limit=agent)
    assert outsider.ready_nodes(server) == {server, agent}
    assert not lab.restarted(before)
    assert job.artifacts == {"slipway_result": result("site", server, [agent])}


@pytest.mark.full
def test_the_workflow(launch, hosts):
    server, agent = hosts
    before = lab.pids()
    snapshot, site, verify = (launch(step, [agent]) for step in awx.OBJECTS["awx_workflow"]["steps"])
    assert lab.exists(server, snapshot.artifacts["slipway_saved_snapshot"]["path"])
    assert not lab.restarted(before)
    for name, job in (("snapshot", snapshot), ("site", site), ("verify", verify)):
        assert job.artifacts["slipway_result"] == result(name, server, [agent])


@pytest.mark.full
def test_the_other_operations_publish_their_result(launch, hosts):
    server, agent = hosts
    confirmed = {"slipway_confirm": "default"}
    for name, limit in (("status", None), ("rotate_certs", agent), ("reboot", agent)):
        assert launch(name, [agent], confirmed, limit).artifacts["slipway_result"] == result(name, server, [agent])
    removal = launch("remove_node", [agent], {**confirmed, "slipway_remove": f"{agent}\r\n"}, warns=True)
    assert removal.artifacts["slipway_result"] == result("remove_node", server)
