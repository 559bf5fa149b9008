"""Each way of installing the collection brings up a cluster, far from the checkout."""

import shutil

import pytest
from cluster.harness import lab, outsider
from cluster.harness.outsider import Outsider


@pytest.fixture(scope="module")
def users(scenario, tmp_path_factory):
    source = outsider.copy_project(tmp_path_factory.mktemp("source") / "slipway")
    tarball, git = (Outsider(tmp_path_factory.mktemp(name), scenario.logs) for name in ("tarball", "git"))

    tarball.call("ansible-galaxy", "collection", "build", source)
    (built,) = tarball.directory.iterdir()
    tarball.call("ansible-galaxy", "collection", "install", built)
    built.unlink()

    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for words in (("init",), ("add", "."), ("commit", "--message", "The working tree")):
        git.call("git", "-C", source, *author, *words)
    git.call("ansible-galaxy", "collection", "install", f"git+file://{source}")

    shutil.rmtree(source)
    return {"tarball": tarball, "git": git}


def example(user, name):
    return shutil.copy(lab.ROOT / "examples" / name, user.directory)


def test_each_install_brings_up_a_cluster(users):
    """Each has one of the two hosts, as its only server."""
    hosts = dict(zip(users, lab.hosts()))
    runs = {way: user.start(way, "slipway.k8s.site", outsider.groups([hosts[way]])) for way, user in users.items()}
    try:
        finished = {way: running.wait() for way, running in runs.items()}
    finally:
        for running in runs.values():
            running.kill()
    for way, user in users.items():
        assert not finished[way].warnings_but_for_versions
        kubeconfig = user.home / ".kube/slipway-default.yaml"
        row = user.call("kubectl", "--kubeconfig", kubeconfig, "get", "nodes", "--no-headers").split()
        assert row[:2] == [hosts[way], "Ready"]


def test_a_playbook_of_ones_own_imports_site(users):
    user, server = users["tarball"], lab.hosts()[0]
    run = user.start("import", example(user, "import-site.yml"), outsider.groups([server])).wait()
    run.assert_quiet()
    assert "TASK [List the nodes]" in run.output
    assert run.data["slipway_result"]["nodes"] == [{"name": server, "role": "server"}]


@pytest.mark.full
def test_the_listed_roles_build_a_cluster_and_change_it(users):
    user, (server, agent) = users["git"], lab.hosts()
    lab.add_blank(server, agent)
    (user.home / ".kube/slipway-default.yaml").unlink(missing_ok=True)
    playbook = example(user, "list-roles.yml")
    user.start("roles", playbook, outsider.groups([server], [agent])).wait()
    assert outsider.ready_nodes(server) == {server, agent}

    changed = outsider.groups([server], [agent], slipway_agent_config={"kubelet-arg": "max-pods=99"})
    without_roll = user.directory / "without-roll.yml"
    without_roll.write_text((user.directory / "list-roles.yml").read_text().replace("- slipway.k8s.roll", "[]"))
    user.start("without-roll", without_roll, changed).wait(ok=False).assert_fault(agent, "slipway.k8s.roll")

    before = lab.pids()
    user.start("roll", playbook, changed).wait()
    assert lab.restarted(before) == {(agent, "kubelet")}
