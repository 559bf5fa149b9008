"""What only a cluster with static pods has."""

from cluster.harness import lab
from cluster.harness.kube import Kube
from cluster.harness.waiting import until

COMPONENTS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
AUDIT_POLICY = """\
apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, verbs: [create], resources: [{resources: [namespaces]}]}]
"""


def give_audit_policy(*hosts):
    for host in hosts:
        lab.write(host, "/etc/audit-policy.yaml", AUDIT_POLICY)


def mirrored(*servers):
    """By name, the control plane's pods, once these servers have theirs Ready and no other has any."""
    expected, found = {f"{name}-{server}" for name in COMPONENTS for server in servers}, {}

    def settled():
        listed = Kube().core.list_namespaced_pod("kube-system", label_selector="tier=control-plane").items
        found.clear()
        found.update({pod.metadata.name: pod for pod in listed})
        ready = (pod.status.container_statuses and pod.status.container_statuses[0].ready for pod in listed)
        return found.keys() == expected and all(ready)

    until("the mirror pods", settled, 120)
    return found
