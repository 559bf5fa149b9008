"""A run goes on while an agent that it leaves out is off."""

import pytest
from cluster.harness import lab
from cluster.harness.addons import kubectl, listed
from cluster.harness.kube import Kube
from cluster.harness.waiting import until


def dns_pods():
    pods = listed("kube-system", "pods", "--selector=k8s-app=kube-dns")
    return {
        pod["metadata"]["name"]: pod["spec"].get("nodeName")
        for pod in pods
        if "deletionTimestamp" not in pod["metadata"]
    }


@pytest.mark.full
def test_a_new_dns_pod_on_it_does_not_hold_up_the_rollout(scenario):
    old = dns_pods()
    with lab.powered_off("a2"):
        # The scheduler takes a2 for Ready a little longer, and is left no other choice.
        kubectl("cordon", "s1", "a1")
        kubectl("rollout", "restart", "--namespace=kube-system", "deployment/coredns")
        until("a new pod on a2", lambda: any(node == "a2" for name, node in dns_pods().items() if name not in old))
        kubectl("uncordon", "s1", "a1")
        scenario.site("--limit=s1,a1")
        new = dns_pods()
        assert len(new) == len(old) and not new.keys() & old.keys() and "a2" not in new.values()
    Kube().await_boot("a2")
