import subprocess

import pytest
from cluster.harness import lab
from cluster.harness.waiting import until

SLEEPER = """
apiVersion: v1
kind: Pod
metadata: {name: sleeper}
spec:
  containers:
    - {name: main, image: "{{ .Values.image }}", imagePullPolicy: IfNotPresent, command: [sleep, "3600"]}
"""


@pytest.fixture(scope="session")
def chart(tmp_path_factory):
    """Publishes the repository that the scenario's inventory names."""
    source, repository = tmp_path_factory.mktemp("chart"), tmp_path_factory.mktemp("repository")
    (source / "templates").mkdir()
    (source / "templates/pod.yaml").write_text(SLEEPER)
    (source / "Chart.yaml").write_text("{apiVersion: v2, name: sleeper, version: 1.0.0}")
    subprocess.run(["helm", "package", source], cwd=repository, check=True)
    subprocess.run(["helm", "repo", "index", repository], check=True)
    for file in repository.iterdir():
        lab.publish(f"site/{file.name}", file.read_bytes())


@pytest.fixture
def server():
    return lab.hosts("server")[0]


@pytest.fixture
def agent():
    return lab.hosts("agent")[0]


@pytest.fixture
def run_pod():
    """Starts a pod on a host, waits until it has logged its name, and returns that name."""

    def start(kube, name, host, image, policy="Always"):
        script = f"echo I am {name}; exec sleep 3600"
        container = {"name": "main", "image": image, "imagePullPolicy": policy, "command": ["sh", "-c", script]}
        spec = {"nodeName": host, "terminationGracePeriodSeconds": 0, "containers": [container]}
        until(
            f"the pod {name}",
            lambda: kube.core.create_namespaced_pod("default", {"metadata": {"name": name}, "spec": spec}),
        )
        until(
            f"the log of {name}", lambda: f"I am {name}" in str(kube.core.read_namespaced_pod_log(name, "default")), 120
        )
        return name

    return start
