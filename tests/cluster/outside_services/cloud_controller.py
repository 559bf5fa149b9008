#!/usr/bin/python3
"""A cloud controller for a cloud that does not exist. It logs its first calls, and exits if one of them fails."""

import http.server
import json
import ssl
import sys
import threading
import time
import urllib.request

TAINT = "node.cloudprovider.kubernetes.io/uninitialized"
FLAGS = dict(word[2:].partition("=")[::2] for word in sys.argv[1:])


def call(method, path, body=None):
    with open(FLAGS["kubeconfig"]) as stream:
        config = json.load(stream)
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    context = ssl.create_default_context(cafile=cluster["certificate-authority"])
    context.load_cert_chain(user["client-certificate"], user["client-key"])
    headers = {"Content-Type": "application/merge-patch+json"}
    request = urllib.request.Request(
        cluster["server"] + path, body and json.dumps(body).encode(), headers, method=method
    )
    with urllib.request.urlopen(request, timeout=5, context=context) as response:
        return json.load(response)


def initialise(node):
    metadata, taints = node["metadata"], node["spec"].get("taints", [])
    if all(taint["key"] != TAINT for taint in taints):
        return
    name, address = metadata["name"], metadata["annotations"]["alpha.kubernetes.io/provided-node-ip"]
    addresses = {"InternalIP": address, "InternalDNS": f"{name}.cloud.example", "Hostname": name}
    status = {"addresses": [{"type": kind, "address": value} for kind, value in addresses.items()]}
    version = call("PATCH", f"/api/v1/nodes/{name}/status", {"status": status})["metadata"]["resourceVersion"]
    spec = {
        "providerID": node["spec"].get("providerID") or f"{FLAGS['cloud-provider']}://{name}",
        "taints": [
            taint for taint in call("GET", f"/api/v1/nodes/{name}")["spec"].get("taints", []) if taint["key"] != TAINT
        ],
    }
    labels = {"topology.kubernetes.io/zone": FLAGS["zone"]}
    call("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"labels": labels, "resourceVersion": version}, "spec": spec})


class Health(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def main():
    print("started", flush=True)
    call("GET", "/api/v1/nodes")
    call("GET", "/api/v1/namespaces/kube-system")
    print("the first calls succeeded", flush=True)
    server = http.server.ThreadingHTTPServer((FLAGS["bind-address"], int(FLAGS["secure-port"])), Health)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FLAGS["tls-cert-file"], FLAGS["tls-private-key-file"])
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    while True:
        try:
            for node in call("GET", "/api/v1/nodes")["items"]:
                initialise(node)
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
        time.sleep(1)


if __name__ == "__main__":
    main()
