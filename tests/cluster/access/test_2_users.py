"""Access for each person, and taking it away."""

from cluster.access import clients
from cluster.access.clients import SERVERS
from cluster.harness import lab
from cluster.harness.addons import kubectl, thing
from cluster.harness.waiting import until

ALICE = {"name": "alice", "role": "view", "namespaces": "team", "lifetime": "30d"}
BOB = {"name": "bob@example.com", "role": "cluster-admin"}
PODS = "/api/v1/namespaces/team/pods"
TEAM = [{"name": "team", "content": [thing("Namespace", "team")]}]


def listing(*users):
    return {"all": {"slipway_users": list(users)}}


def issued(scenario, name):
    path = scenario.logs / f"{name}.kubeconfig"
    scenario.playbook("kubeconfig", f"--extra-vars=slipway_user={name} slipway_kubeconfig={path}")
    return clients.identity_in(path.read_text())


def await_status(expected, path, identity):
    until(f"HTTP {expected}", lambda: clients.status(path, identity) == expected, 10)


def test_a_user_has_one_role_in_one_namespace_and_shows_by_name(scenario):
    scenario.keep({"all": {"slipway_addons": TEAM}})
    assert "record the user alice" in scenario.site("--check", overlay=listing(ALICE, BOB)).output
    assert not scenario.site(overlay=listing(ALICE, BOB)).warnings
    alice, bob = issued(scenario, "alice"), issued(scenario, BOB["name"])
    await_status(200, PODS, alice)
    for path in ("/api/v1/namespaces/team/secrets", "/api/v1/namespaces/default/pods", "/api/v1/pods"):
        assert (clients.status(path, alice), clients.status(path, bob)) == (403, 200)
    assert '"username":"alice"' in "".join(lab.read(host, "/var/log/audit.json") for host in SERVERS)
    users = scenario.playbook("status").data["slipway_status"]["users"]
    assert [(user["name"], user["namespaces"], bool(user["until"])) for user in users] == [
        ("alice", ["team"], True),
        (BOB["name"], [], True),
    ]
    scenario.site(overlay=listing(ALICE, BOB)).assert_quiet()
    scenario.site().assert_quiet()
    assert clients.status(PODS, alice) == 200


def test_the_administrators_file_is_not_overwritten_and_an_unknown_name_is_refused(scenario):
    run = scenario.playbook("kubeconfig", "--extra-vars=slipway_user=alice", ok=False)
    assert "is the kubeconfig of the administrator" in run.output
    scenario.playbook("kubeconfig", "--extra-vars=slipway_user=eve", ok=False).assert_fault("s1", "no user eve")


def test_a_name_that_returns_does_not_revive_its_old_file(scenario):
    old = issued(scenario, "alice")
    scenario.site(overlay=listing(BOB))
    await_status(403, PODS, old)
    scenario.site(overlay=listing(ALICE, BOB))
    await_status(200, PODS, issued(scenario, "alice"))
    assert clients.status(PODS, old) == 403


def test_a_run_does_not_undo_what_was_revoked_by_hand(scenario):
    old = issued(scenario, "alice")
    kubectl("delete", "--namespace=team", "rolebindings", "--all")
    [warning] = scenario.site(overlay=listing(ALICE, BOB)).warnings
    assert "alice was revoked by hand" in warning
    assert clients.status(PODS, old) == 403


def test_an_empty_list_removes_everyone(scenario):
    bob = issued(scenario, BOB["name"])
    scenario.site(overlay=listing())
    await_status(403, PODS, bob)
    assert "USER" not in scenario.playbook("status").output
