"""What the hosts of this scenario had before the install."""

import urllib.request

from cluster.harness import lab

INSTALL = "export DEBIAN_FRONTEND=noninteractive; apt-get update && apt-get install -y --no-install-recommends"
FLOATING = "192.0.2.100"
OLD_NETWORK = """{"cniVersion": "1.0.0", "name": "old", "plugins": [
  {"type": "bridge", "bridge": "old0", "isGateway": true, "ipam": {"type": "host-local", "subnet": "10.88.0.0/16"}}]}
"""
CATCH_ALL = "FORWARD -j REJECT --reject-with icmp-host-prohibited"


def page(url):
    with urllib.request.urlopen(url, timeout=3) as response:
        return response.read().decode().strip()


def docker_container():
    """Its start, and what it and the outside can fetch from each other."""
    started = lab.ssh("a1", "docker inspect --format '{{.State.Pid}} {{.State.StartedAt}}' shop")
    assert page(f"http://{lab.address('a1')}:8088") == "shop"
    assert lab.ssh("a1", f"docker exec shop timeout 5 wget -qO- http://{lab.REGISTRY}/v2/ && echo reached")
    return started
