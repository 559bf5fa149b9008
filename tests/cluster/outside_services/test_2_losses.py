"""The cluster loses its servers, and comes back from the external etcd and its keys."""

import base64

from cluster.harness import lab
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.outside_services import services
from cluster.outside_services.services import CONTROLLER

MOVED = 2390


def test_a_server_leaves_without_a_change_to_etcds_members(scenario, kube):
    first, second, agent, _ = services.cast()
    scenario.remove_node(first)
    services.list_hosts(second, agent)
    assert set(Kube().nodes()) == {second, agent}
    assert first not in Kube().core.read_namespaced_config_map("slipway-cluster", "kube-system").data["members"]
    assert len(services.etcdctl("member list").splitlines()) == 1


def test_the_cluster_follows_its_etcd_to_a_new_address_and_drops_its_cloud_controller(scenario):
    _, second, agent, _ = services.cast()
    services.start_etcd(MOVED)
    config = scenario.inventory["all"]["vars"]["slipway_server_config"]
    config = {key: value for key, value in config.items() if key.startswith("datastore-")}
    config["datastore-endpoint"] = services.etcd_url(MOVED)
    scenario.keep({"all": {"slipway_server_config": config, "slipway_cloud_controller": ""}})

    scenario.site()

    assert lab.flag(second, "kube-apiserver", "etcd-servers") == [services.etcd_url(MOVED)]
    assert CONTROLLER not in lab.units(second, "Id")
    assert lab.flag(agent, "kubelet", "cloud-provider") == []
    assert not services.etcdctl(f"get --keys-only /registry/clusterroles/slipway:{CONTROLLER}", MOVED)


def test_reset_leaves_the_data_and_no_new_keys_are_made_over_it(scenario):
    _, second, _, _ = services.cast()
    services.list_hosts(second)
    scenario.playbook("reset", CONFIRM)
    assert services.etcdctl("get --keys-only /registry/secrets/default/kept", MOVED)

    run = scenario.site(ok=False)

    run.assert_fault(second, "already holds a cluster")
    assert not lab.exists(second, lab.DATA)


def test_with_its_keys_a_fresh_server_takes_the_cluster_up_again(scenario):
    """The cloud controller is back too, and is handed the Nodes that exist."""
    _, second, agent, _ = services.cast()
    lab.ssh(second, f"mkdir -p {lab.DATA}/server && cp -a {lab.DATA}-old-*/server/pki {lab.DATA}/server")
    services.list_hosts(second, agent)
    scenario.forget()

    scenario.site(
        overlay=services.options(
            second, datastore_endpoint=services.etcd_url(MOVED), kube_cloud_controller_arg="zone=south"
        )
    )

    kube = Kube()
    assert base64.b64decode(kube.core.read_namespaced_secret("kept", "default").data["a"]) == b"from before"
    assert kube.ready_nodes() == {second, agent}
    assert {node.metadata.labels["topology.kubernetes.io/zone"] for node in kube.nodes().values()} == {"south"}
