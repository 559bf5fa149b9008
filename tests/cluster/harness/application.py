"""The manifests of an ordinary application, and a client outside the cluster."""

import contextlib
import http.client
import json
import socket
import ssl

from . import lab
from .addons import get, kubectl, listed, thing
from .waiting import until
from .workload import IMAGE

NAMESPACE = "default"
# The page says who asked for it, in /cgi-bin/client.
_SERVE = (
    "mkdir -p /tmp/cgi-bin; echo {page} >/tmp/index.html; "
    "printf '#!/bin/sh\\necho; echo $REMOTE_ADDR' >/tmp/cgi-bin/client; chmod +x /tmp/cgi-bin/client; "
    "exec httpd -f -p 8080 -h /tmp"
)


def apply(*objects):
    kubectl("apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))


def delete(*names):
    kubectl("delete", "--ignore-not-found", *names)


@contextlib.contextmanager
def applied(*objects):
    """After a failure they stay, to be looked at."""
    apply(*objects)
    yield
    delete(*(f"{item['kind']}/{item['metadata']['name']}" for item in objects))


def template(name, script, node="", **container):
    spec = {
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "main", "image": IMAGE, "command": ["sh", "-c", script], **container}],
        **({"nodeSelector": {"kubernetes.io/hostname": node}} if node else {}),
    }
    return {"metadata": {"labels": {"app": name}}, "spec": spec}


def deployment(name, node="", script="", **container):
    """Serves its name."""
    pods = template(name, script or _SERVE.format(page=name), node, **container)
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pods}
    return {**thing("Deployment", name, spec=spec), "apiVersion": "apps/v1"}


def stateful_set(name, node="", storage_class=None):
    """Its pod is not root. It adds a line to /data/starts each time that it starts."""
    script = "echo start >>/data/starts && exec sleep 86400"
    pods = template(name, script, node, volumeMounts=[{"name": "data", "mountPath": "/data"}])
    pods["spec"]["securityContext"] = {"runAsUser": 1000, "fsGroup": 2000}
    wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"metadata": {"name": "data"}, "spec": {**wanted, "storageClassName": storage_class}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pods, "volumeClaimTemplates": [claim]}
    return {**thing("StatefulSet", name, spec={**spec, "serviceName": name}), "apiVersion": "apps/v1"}


def balancer(name, port, app="web", protocol="TCP", labels=None, **spec):
    ports = [{"port": port, "targetPort": 8080, "protocol": protocol}]
    service = thing("Service", name, spec={"type": "LoadBalancer", "selector": {"app": app}, "ports": ports, **spec})
    service["metadata"]["labels"] = labels or {}
    return service


def ingress(name, host, port, secret=""):
    path = {"path": "/", "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": port}}}}
    spec = {"rules": [{"host": host, "http": {"paths": [path]}}]}
    spec.update({"tls": [{"hosts": [host], "secretName": secret}]} if secret else {})
    return {**thing("Ingress", name, spec=spec), "apiVersion": "networking.k8s.io/v1"}


def addresses(name, kind="service", namespace=NAMESPACE):
    return {entry["ip"] for entry in get(namespace, kind, name)["status"]["loadBalancer"].get("ingress", ())}


def await_addresses(name, expected, seconds=30, **where):
    def arrived():
        assert addresses(name, **where) == set(expected)
        return True

    until(f"the addresses of {name}", arrived, seconds)


def await_event(name, *words, namespace=NAMESPACE):
    def found():
        events = listed(namespace, "events", f"--field-selector=involvedObject.name={name},type=Warning")
        messages = [event["message"] for event in events]
        assert any(all(word in message for word in words) for message in messages), messages
        return True

    until(f"an Event of {name}", found, 40)


def page(address, port, host="", path="/", context=None):
    """With `context` it is HTTPS, and the certificate must be for `host`."""
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=3)) as connection:
        if context:
            connection.sock = context.wrap_socket(socket.create_connection((address, port), 3), server_hostname=host)
        connection.request("GET", path, headers={"Host": host or "any"})
        return connection.getresponse().read().decode().strip()


def await_page(expected, address, port, seconds=60, **options):
    def served():
        assert page(address, port, **options) == expected
        return True

    until(f"the page at {address}, port {port}", served, seconds)


def trusting(certificate):
    return ssl.create_default_context(cadata=certificate)


def starts(name):
    """How often the pod of a stateful_set has started, by the file in its volume."""
    return len(kubectl("exec", f"{name}-0", "--", "cat", "/data/starts").split())


def await_starts(name, count, seconds=90):
    until(f"start {count} of {name}", lambda: starts(name) == count, seconds, pause=0.5)


def volume_of(name):
    return get("", "persistentvolume", get(NAMESPACE, "persistentvolumeclaim", f"data-{name}-0")["spec"]["volumeName"])


def directory_of(name):
    return volume_of(name)["spec"]["local"]["path"]


def has_metrics_image():
    """Only if a developer has supplied it."""
    tags = page(lab.GATEWAY, 5000, path="/v2/metrics-server/metrics-server/tags/list")
    return bool(json.loads(tags).get("tags"))
