"""What a working cluster does, checked with a web server on every node."""

import contextlib
import itertools
import secrets
import urllib.request

from . import lab, probes
from .waiting import until

IMAGE = "docker.io/library/busybox:latest"
PORT = 8080
_VERIFY_KUBELETS = """
import socket, ssl, sys
context = ssl.create_default_context(cafile=sys.argv[1])
context.verify_flags |= ssl.VERIFY_X509_STRICT
for address in sys.argv[2:]:
    context.wrap_socket(socket.create_connection((address, 10250), 5), server_hostname=address).close()
"""


def web_pod(name, node):
    """Serves its own name. The scheduler places it."""
    script = f"echo {name} >/var/www/index.html; echo serving {name}; exec httpd -f -p {PORT} -h /var/www"
    return {
        "metadata": {"name": name, "labels": {"app": "web"}},
        "spec": {
            "nodeSelector": {"kubernetes.io/hostname": node},
            "tolerations": [{"operator": "Exists"}],
            "terminationGracePeriodSeconds": 1,
            "containers": [
                {"name": "web", "image": IMAGE, "imagePullPolicy": "Always", "command": ["sh", "-c", script]}
            ],
        },
    }


@contextlib.contextmanager
def web_pods(kube, nodes, seconds=120):
    """A new namespace with a running pod on each node, named after it. Gives the namespace and the pods' addresses."""
    namespace = f"web-{secrets.token_hex(3)}"
    until("a namespace", lambda: kube.core.create_namespace({"metadata": {"name": namespace}}), seconds)
    until("its service account", lambda: kube.core.read_namespaced_service_account("default", namespace), seconds)
    for node in nodes:
        kube.core.create_namespaced_pod(namespace, web_pod(node, node))

    def addresses():
        pods = kube.core.list_namespaced_pod(namespace).items
        waiting = {pod.metadata.name: pod.status.container_statuses for pod in pods if pod.status.phase != "Running"}
        assert not waiting
        return {pod.metadata.name: pod.status.pod_ip for pod in pods}

    # After a failure the pods stay, to be looked at.
    yield namespace, until(f"the pods in {namespace}", addresses, seconds)
    kube.core.delete_namespace(namespace)


def check(kube):
    """Every node must be up."""
    nodes = kube.nodes()
    addresses = [item.address for node in nodes.values() for item in node.status.addresses if item.type == "InternalIP"]
    assert len(addresses) == len(nodes)
    earlier = pulls()
    with web_pods(kube, nodes) as (namespace, pods):
        assert pulls() >= earlier + len(nodes)
        service = {
            "metadata": {"name": "web"},
            "spec": {"type": "NodePort", "selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": PORT}]},
        }
        node_port = kube.core.create_namespaced_service(namespace, service).spec.ports[0].node_port
        for name in pods:
            _await_log(kube, namespace, name)
        for source, target in itertools.permutations(pods, 2):
            _await_page(kube, namespace, source, f"{pods[target]}:{PORT}", {target})
        for source in pods:
            _await_page(kube, namespace, source, f"web.{namespace}.svc.cluster.local", pods)
        for address in addresses:
            _await_node_port(f"http://{address}:{node_port}/", pods)
        _check_kubelet_certificates(kube, addresses)
        _check_encryption(kube, namespace)


def pulls():
    return lab.command("log", "registry").stdout.count("/v2/library/busybox/manifests/")


def _await_log(kube, namespace, pod):
    until(f"the log of {pod}", lambda: f"serving {pod}" in str(kube.core.read_namespaced_pod_log(pod, namespace)), 30)


def _await_page(kube, namespace, pod, target, expected):
    def fetched():
        page = kube.execute(namespace, pod, f"timeout 4 wget -qO- http://{target}/")
        assert page in expected
        return page

    until(f"{pod} to fetch {target}", fetched)


def _await_node_port(url, expected):
    def fetched():
        with urllib.request.urlopen(url, timeout=3) as response:
            return response.read().decode().strip() in expected

    until(url, fetched, 30)


def _check_kubelet_certificates(kube, addresses):
    """Logs and exec have worked. This shows that the API server verified the kubelets to do that."""
    (path,) = lab.flag(kube.server, "kube-apiserver", "kubelet-certificate-authority")
    ca = lab.read(kube.server, path)
    assert ca != kube.ca, "a kubelet's certificate must mean nothing to the API's clients"
    # From the server, since a firewall lets only nodes call that port.
    lab.python(kube.server, _VERIFY_KUBELETS, path, *addresses)


def _check_encryption(kube, namespace):
    hidden, plain = secrets.token_hex(12), secrets.token_hex(12)
    kube.core.create_namespaced_secret(namespace, {"metadata": {"name": "hidden"}, "stringData": {"value": hidden}})
    kube.core.create_namespaced_config_map(namespace, {"metadata": {"name": "plain"}, "data": {"value": plain}})
    stored = probes.etcdctl(kube.server, f"get /registry/secrets/{namespace}/hidden")
    assert "k8s:enc:" in stored
    assert hidden not in stored
    search = f"grep -rqaF {{}} {lab.DATA}/server/db/etcd"
    until("the ConfigMap in etcd's files", lambda: lab.succeeds(kube.server, search.format(plain)), 15)
    assert not lab.succeeds(kube.server, search.format(hidden))
