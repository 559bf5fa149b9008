"""Pods on an emulated host, where everything takes longer."""

import pytest
from cluster.harness import lab, runs, workload
from cluster.harness.kube import Kube, api_ready, credentials
from cluster.harness.waiting import until

PATIENCE = 900


class Machine:
    namespace = "default"

    def __init__(self, name):
        self.name = name

    def ssh(self, script):
        return lab.command("ssh", self.name, script, timeout=PATIENCE).stdout.strip()

    def wait(self, what, condition):
        return until(what, condition, PATIENCE, pause=3)

    def kube(self):
        self.wait("the API server", lambda: api_ready(self.name, credentials()[0]))
        return Kube(self.name)

    def await_boot(self):
        kube, boot = self.kube(), lab.boot_id(self.name)
        self.wait(
            "the node to be Ready since its boot",
            lambda: kube.nodes()[self.name].status.node_info.boot_id == boot and self.name in kube.ready_nodes(),
        )

    def create_pod(self, name, script, **container):
        spec = {
            "terminationGracePeriodSeconds": 1,
            "containers": [{"name": "main", "image": workload.IMAGE, "command": ["sh", "-c", script], **container}],
        }
        kube = self.kube()
        self.wait("the service account", lambda: kube.core.read_namespaced_service_account("default", self.namespace))
        kube.core.create_namespaced_pod(self.namespace, {"metadata": {"name": name}, "spec": spec})

    def status(self, pod):
        return self.kube().core.read_namespaced_pod(pod, self.namespace).status.container_statuses[0]

    def execute(self, pod, script):
        """The output of a script, once the pod can run it."""

        def output():
            # runc joins the pod's cgroup before it starts the script, so the pod's CPU limit slows it too.
            text = self.kube().execute(self.namespace, pod, f"{script} && echo ' done'", seconds=180)
            assert text.endswith("done"), text
            return [text.removesuffix("done").strip("\0\n ")]

        return self.wait(f"`{script}` in {pod}", output)[0]

    def delete_pod(self, name):
        self.kube().core.delete_namespaced_pod(name, self.namespace)


@pytest.fixture(scope="session", autouse=True)
def patient_runs():
    """An install, or a run that rebuilds the SELinux policy, outlasts the usual limit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "LIMIT", 3 * PATIENCE)
        yield


@pytest.fixture
def machine(right_state):
    return Machine(lab.hosts("server")[0])
