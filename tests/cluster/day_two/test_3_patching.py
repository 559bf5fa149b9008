"""The operator's own tasks on each drained host, and reboots only where they are asked for."""

import json

from cluster.harness import application as app
from cluster.harness import lab
from cluster.harness.addons import kubectl
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.visitor import Visitor

UPGRADE = lab.ROOT / "examples/patch-hosts.yml"


def reboot(scenario, tasks, *arguments, ok=True):
    variables = {"slipway_reboot_tasks": str(tasks), "slipway_reboot_if_needed": True}
    return scenario.playbook("reboot", CONFIRM, f"--extra-vars={json.dumps(variables)}", *arguments, ok=ok)


def test_hosts_are_upgraded_while_a_deployment_serves_and_only_those_that_ask_reboot(scenario):
    hook = {"preStop": {"exec": {"command": ["sleep", "3"]}}}
    web = app.deployment("web", lifecycle=hook, readinessProbe={"tcpSocket": {"port": 8080}, "periodSeconds": 1})
    web["spec"]["replicas"], web["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 2, 4
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}}
    app.apply(
        web,
        app.balancer("web", 8000),
        {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": budget},
    )
    kubectl("rollout", "status", "deployment/web")
    app.await_page("web", lab.address("s1"), 8000)
    visitor, before = Visitor(f"http://{lab.address('s1')}:8000/"), lab.each(lab.boot_id)
    lab.each(lambda host: lab.ssh(host, "touch /run/reboot-required"), ["s2", "a2"])
    visitor.start()
    run = reboot(scenario, UPGRADE)
    visitor.assert_served()
    visitor.done.set()
    assert {host for host, boot in lab.each(lab.boot_id).items() if boot != before[host]} == {"s2", "a2"}
    assert "Rebooted:  a2, s2" in run.output and run.output.count("Upgrade the packages") == 5
    assert not any(node.spec.unschedulable for node in Kube().nodes().values())
    assert not reboot(scenario, "").changed


def test_it_stops_at_the_host_whose_tasks_fail(scenario):
    tasks = scenario.logs / "failing.yml"
    tasks.write_text("- ansible.builtin.command: test -e /nothing\n")
    reboot(scenario, tasks, "--limit=agent", ok=False).assert_fault("a1", "stays cordoned")
    assert [name for name, node in Kube().nodes().items() if node.spec.unschedulable] == ["a1"]
    reboot(scenario, scenario.logs / "missing.yml", ok=False).assert_fault(
        "s1", "slipway_reboot_tasks", "cannot be read"
    )
