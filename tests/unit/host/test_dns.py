"""When the run waits for DNS, and when it only says what is missing."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._dns import _obstacle


def node(*taints, ready=True):
    return {
        "metadata": {},
        "spec": {"taints": [dict(zip(("key", "effect"), taint.split(":"))) for taint in taints]},
        "status": {"conditions": [{"type": "Ready", "status": str(ready)}]},
    }


@pytest.mark.parametrize(
    ("needs", "nodes", "said"),
    [
        ("", [node()], ""),
        ("", [node("own:NoSchedule")], "a node is free of taints"),
        ("", [node("own:NoSchedule"), node("own:PreferNoSchedule")], ""),
        ("", [node("tolerated:NoSchedule", "node.kubernetes.io/not-ready:NoSchedule")], ""),
        ("pod network", [node(ready=False)], "you have installed a pod network"),
        ("pod network", [node()], ""),
        ("Service proxy", [node()], "you have installed a Service proxy"),
    ],
)
def test_obstacles(needs, nodes, said):
    assert _obstacle(needs, nodes, [{"key": "tolerated"}]) == said
