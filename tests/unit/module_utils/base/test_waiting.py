from ansible_collections.slipway.k8s.plugins.module_utils._base import progress, waiting


def test_a_wait_tells_what_it_waits_for_and_why(machine):
    told, problems = [], ["", "a1: its kubelet has not reported yet"]
    waiting.wait_for("the nodes", lambda: told.append(progress.current()) or problems.pop(), 10)
    assert told == ["waiting for the nodes", "waiting for the nodes (a1: its kubelet has not reported yet)"]
