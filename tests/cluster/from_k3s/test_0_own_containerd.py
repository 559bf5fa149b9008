"""Before the install: a2 gets the distribution's containerd, and a1 its external address."""

import pytest
from cluster.harness import lab

pytestmark = pytest.mark.before_converge

CONFIG = """\
version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.k8s.io/pause:3.10"
# A lab host can neither lower an OOM score nor load a profile.
restrict_oom_score_adj = true
disable_apparmor = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "/etc/cni/net.d"

[plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
endpoint = ["http://192.0.2.1:5000"]

[plugins."io.containerd.grpc.v1.cri".registry.mirrors."registry.k8s.io"]
endpoint = ["http://192.0.2.1:5000"]
"""


def test_an_external_runtime_must_be_running_first(scenario):
    lab.command("nic", "a1")
    run = scenario.site(ok=False)
    run.assert_fault(lab.address("a2"), "socket", "/run/containerd/containerd.sock")
    assert len(run.faults) == 1

    lab.ssh(
        "a2", "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends containerd"
    )
    lab.write("a2", "/etc/containerd/config.toml", CONFIG)
    lab.ssh("a2", "systemctl restart containerd")
