"""Runs on a lab host: listens and connects from inside the network namespaces of its pods, all at once."""

import contextlib
import glob
import json
import os
import resource
import selectors
import socket
import sys
import time

KINDS = {
    "TCP": (socket.SOCK_STREAM, 0),
    "UDP": (socket.SOCK_DGRAM, 0),
    "SCTP": (socket.SOCK_STREAM, socket.IPPROTO_SCTP),
}


def namespaces():
    """By `namespace/name` of the pod, from what containerd keeps."""
    found = {}
    for path in sorted(glob.glob("/var/lib/cni/results/slipway-*"), key=os.path.getmtime):
        with open(path) as stream:
            cached = json.load(stream)
        names = dict(cached["cniArgs"])
        [netns] = (each["sandbox"] for each in cached["result"]["interfaces"] if each.get("sandbox"))
        found[f"{names['K8S_POD_NAMESPACE']}/{names['K8S_POD_NAME']}"] = netns
    return {**found, "host": "/proc/1/ns/net"}


def opened(netns, family, protocol):
    with open(netns) as handle:
        os.setns(handle, os.CLONE_NEWNET)
    made = socket.socket(family, *KINDS[protocol])
    made.setblocking(False)
    return made


def listen(wanted):
    """Each is a pod, a protocol and a port."""
    selector, places = selectors.DefaultSelector(), namespaces()
    for pod, protocol, port in wanted:
        listener = opened(places[pod], socket.AF_INET6, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("::", port))
        if protocol != "UDP":
            listener.listen(512)
        selector.register(listener, selectors.EVENT_READ, protocol)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
    while True:
        for key, _ in selector.select():
            with contextlib.suppress(OSError):
                if key.data == "UDP":
                    key.fileobj.sendto(*key.fileobj.recvfrom(9))
                else:
                    key.fileobj.accept()[0].close()


def connect(wanted, seconds):
    """Each is a pod, an address, a protocol and a port. Prints the numbers of those that were answered."""
    selector, places, answered = selectors.DefaultSelector(), namespaces(), []
    for number, (pod, address, protocol, port) in enumerate(wanted):
        client = opened(places[pod], socket.AF_INET6 if ":" in address else socket.AF_INET, protocol)
        host, _, link = address.partition("%")
        client.connect_ex((host, port, 0, socket.if_nametoindex(link)) if link else (host, port))
        if protocol == "UDP":
            client.send(b"?")
        selector.register(client, selectors.EVENT_READ if protocol == "UDP" else selectors.EVENT_WRITE, number)
        # A burst would overflow the queue of an address that is still being resolved.
        time.sleep(0.0005)
    deadline = time.monotonic() + seconds
    while selector.get_map() and time.monotonic() < deadline:
        for key, _ in selector.select(0.05):
            selector.unregister(key.fileobj)
            if not key.fileobj.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                answered.append(key.data)
    print(json.dumps(answered))


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    {"listen": listen, "connect": connect}[sys.argv[1]](*json.loads(sys.argv[2] if sys.argv[2:] else sys.stdin.read()))
