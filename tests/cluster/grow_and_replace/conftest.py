import base64

import pytest
from cluster.harness.kube import Kube


@pytest.fixture
def secret_survives(kube):
    """A Secret stored before the test. Call the fixture to see that these servers can decrypt it."""
    body = {"metadata": {"generateName": "kept-"}, "stringData": {"value": "from before"}}
    name = kube.core.create_namespaced_secret("default", body).metadata.name

    def check(*servers):
        for server in servers:
            stored = Kube(server).core.read_namespaced_secret(name, "default").data["value"]
            assert base64.b64decode(stored) == b"from before"

    return check
