"""The cluster as the `kubernetes` client sees it, with the exported kubeconfig."""

import base64
import copy
import http.client
import ssl

import yaml
from kubernetes import client, config, stream

from . import lab
from .waiting import until

API_PORT = 6443


def exported():
    return yaml.safe_load(lab.KUBECONFIG.read_text())


def credentials():
    """The CA, the administrator's certificate and its key, as PEM."""
    document = exported()
    fields = {**document["clusters"][0]["cluster"], **document["users"][0]["user"]}
    names = ("certificate-authority-data", "client-certificate-data", "client-key-data")
    return tuple(base64.b64decode(fields[name]).decode() for name in names)


def strict_context(ca):
    context = ssl.create_default_context(cadata=ca)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


def anonymous_status(host, path, ca):
    connection = http.client.HTTPSConnection(lab.address(host), API_PORT, timeout=2, context=strict_context(ca))
    try:
        connection.request("GET", path)
        return connection.getresponse().status
    finally:
        connection.close()


def api_ready(host, ca):
    try:
        return anonymous_status(host, "/readyz", ca) == 200
    except (OSError, http.client.HTTPException):
        return False


class Kube:
    """Talks to the first server that is ready when it is made, or to `server`."""

    def __init__(self, server=None, user=None):
        self.ca = credentials()[0]
        self.server = server or until(
            "an API server", lambda: next((host for host in lab.hosts("server") if api_ready(host, self.ca)), None), 120
        )
        self._document = exported()
        self._document["clusters"][0]["cluster"]["server"] = f"https://{lab.address(self.server)}:{API_PORT}"
        if user:
            encoded = base64.b64encode(user.encode()).decode()
            self._document["users"][0]["user"] = {"client-certificate-data": encoded, "client-key-data": encoded}
        self.client = self._connect()
        self.core = client.CoreV1Api(self.client)

    def _connect(self):
        return config.new_client_from_config_dict(copy.deepcopy(self._document))

    def nodes(self):
        return {node.metadata.name: node for node in self.core.list_node(_request_timeout=10).items}

    def ready_nodes(self):
        return {
            name
            for name, node in self.nodes().items()
            if any(item.type == "Ready" and item.status == "True" for item in node.status.conditions or ())
        }

    def await_boot(self, host, name=None):
        """A Node can still be Ready from before its host went down."""
        name, boot = name or host, lab.boot_id(host)
        until(
            f"{name} to be Ready since its boot",
            lambda: self.nodes()[name].status.node_info.boot_id == boot and name in self.ready_nodes(),
            120,
        )

    def containers(self, namespace):
        return {
            (pod.metadata.name, status.container_id, status.restart_count)
            for pod in self.core.list_namespaced_pod(namespace).items
            for status in pod.status.container_statuses or ()
        }

    def execute(self, namespace, pod, script, seconds=20):
        # `stream` rewires the client that it is given.
        call = client.CoreV1Api(self._connect()).connect_get_namespaced_pod_exec
        command = ["sh", "-c", script]
        session = stream.stream(call, pod, namespace, command=command, stdout=True, stderr=True, _preload_content=False)
        session.run_forever(timeout=seconds)
        output = session.read_all()
        session.close()
        return output.strip()
