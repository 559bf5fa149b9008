"""Two clients that keep working from the first test to the last."""

import pytest
from cluster.harness import lab, workload
from cluster.harness.kube import Kube
from cluster.harness.visitor import Visitor
from cluster.harness.waiting import until
from cluster.harness.writer import Writer
from kubernetes import client


class Shop:
    """Deployments in a namespace of their own, each with a budget of one pod."""

    namespace = "shop"

    def deploy(self, name, replicas, node=None):
        kube, labels = Kube(), {"app": name}
        [container] = workload.web_pod(name, "")["spec"]["containers"]
        container["readinessProbe"] = {"tcpSocket": {"port": workload.PORT}, "periodSeconds": 1, "timeoutSeconds": 5}
        # Time for the Service to turn away from it.
        container["lifecycle"] = {"preStop": {"exec": {"command": ["sleep", "4"]}}}
        pod = {
            "containers": [container],
            "terminationGracePeriodSeconds": 5,
            "nodeSelector": {"kubernetes.io/hostname": node} if node else {},
        }
        selector, apps = {"matchLabels": labels}, client.AppsV1Api(kube.client)
        spec = {"replicas": replicas, "selector": selector, "template": {"metadata": {"labels": labels}, "spec": pod}}
        apps.create_namespaced_deployment(self.namespace, {"metadata": {"name": name}, "spec": spec})
        budget = {"metadata": {"name": f"keep-{name}"}, "spec": {"minAvailable": 1, "selector": selector}}
        client.PolicyV1Api(kube.client).create_namespaced_pod_disruption_budget(self.namespace, budget)
        until(
            f"the pods of {name}",
            lambda: apps.read_namespaced_deployment(name, self.namespace).status.ready_replicas == replicas,
            120,
        )

    def drop_budget(self, name):
        client.PolicyV1Api(Kube().client).delete_namespaced_pod_disruption_budget(f"keep-{name}", self.namespace)


@pytest.fixture(scope="module")
def shop(scenario):
    if not scenario.converged:
        scenario.converge()
    Kube().core.create_namespace({"metadata": {"name": Shop.namespace}})
    return Shop()


@pytest.fixture(scope="module")
def visitor(shop):
    shop.deploy("web", 2)
    spec = {"type": "NodePort", "selector": {"app": "web"}, "ports": [{"port": workload.PORT}]}
    service = Kube().core.create_namespaced_service(shop.namespace, {"metadata": {"name": "web"}, "spec": spec})
    running = Visitor(f"http://{lab.address(lab.hosts('agent')[0])}:{service.spec.ports[0].node_port}/")
    until("the Service", lambda: not running.problem())
    running.start()
    yield running
    running.done.set()


@pytest.fixture(scope="module")
def writer(shop):
    running = Writer(lab.hosts("agent")[0])
    running.start()
    yield running
    running.stop()
