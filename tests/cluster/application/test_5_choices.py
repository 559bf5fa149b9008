"""Settings of the packaged components, what takes their place, and what happens to volumes when nodes leave."""

import pytest
from cluster.harness import addons, lab
from cluster.harness import application as app
from cluster.harness.addons import get, listed, thing
from cluster.harness.scenario import CONFIRM

pytestmark = pytest.mark.full

HOST = "shop.example"
S1 = lab.address("s1")


def ours(component):
    kinds = "deployments,services,serviceaccounts,clusterroles,clusterrolebindings,ingressclasses,storageclasses"
    return listed("kube-system", kinds, f"--selector=slipway.k8s/packaged={component}")


def test_traefik_takes_arguments_and_replicas_and_a_wrong_one_fails_the_run(scenario):
    wrong = scenario.site("--tags=addons", overlay={"all": {"slipway_traefik": {"args": "--nonsense=1"}}}, ok=False)
    assert "keep crashing" in wrong.output and "nonsense" in wrong.output
    app.await_page("web", S1, 80, host=HOST)
    arguments = ["--entrypoints.web.http.redirections.entryPoint.to=websecure", "--LOG.level=ERROR"]
    scenario.site("--tags=addons", overlay={"all": {"slipway_traefik": {"args": arguments, "replicas": 2}}})
    assert get("kube-system", "deployment", "traefik")["status"]["availableReplicas"] == 2
    app.await_page("Moved Permanently", S1, 80, host=HOST)


def test_a_part_comes_up_once_its_image_is_there(scenario):
    image = "docker.io/library/traefik:later"
    overlay = {"all": {"slipway_traefik": {"image": image}}}
    [warning] = scenario.site("--tags=addons", overlay=overlay).warnings_but_for_versions
    assert f"cannot pull {image}" in warning
    ctr, official = "/opt/slipway/containerd/*/ctr --namespace=k8s.io images", "library/traefik:v3.7.1"
    for host in lab.hosts():
        source = f"{lab.REGISTRY}/{official}"
        lab.ssh(host, f"{ctr} pull --plain-http {source} && {ctr} tag {source} {image}")
    app.await_page("web", S1, 80, host=HOST, seconds=120)


def test_a_second_default_class_takes_over_and_one_ingress_class_more_does_not(scenario):
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    storage = {**thing("StorageClass", "other", provisioner="example.com/other"), "apiVersion": "storage.k8s.io/v1"}
    storage["metadata"]["annotations"] = default
    ingress = {
        **thing("IngressClass", "other", spec={"controller": "a.example/b"}),
        "apiVersion": "networking.k8s.io/v1",
    }
    listing = {"all": {"slipway_addons": [{"name": "own", "content": [storage, ingress]}]}}
    scenario.site("--tags=addons", overlay=listing)
    assert get("", "storageclass", "local-path")["metadata"]["annotations"] == dict.fromkeys(default, "false")
    assert ours("traefik")

    ingress["metadata"]["annotations"] = {"ingressclass.kubernetes.io/is-default-class": "true"}
    assert "as the cluster has the IngressClass other" in scenario.site("--tags=addons", overlay=listing).output
    assert not ours("traefik")
    scenario.site("--tags=addons", overlay=listing).assert_quiet()

    scenario.site("--tags=addons")
    assert get("", "storageclass", "local-path")["metadata"]["annotations"] == default
    app.await_page("web", S1, 80, host=HOST)


def test_charts_of_the_same_names_take_the_place_of_ours(scenario):
    """The catalogue's own charts cannot be had here. These have their names, and objects that ours have too."""
    service = thing("Service", "traefik", spec={"ports": [{"port": 80}]})
    charts = {"traefik": {"templates/service.yaml": service}, "metallb": {"templates/a.yaml": addons.config_map("a")}}
    listing = [
        {
            "name": name,
            "namespace": "kube-system",
            "chart": lab.publish(f"rivals/{name}-1.0.0.tgz", addons.chart(name, "1.0.0", files)),
        }
        for name, files in charts.items()
    ]
    run = scenario.site(overlay={"all": {"slipway_addons": listing}})
    assert "This run turns traefik off, as an addon takes its place" in run.output
    assert not ours("traefik")
    assert get("kube-system", "service", "traefik")["spec"]["type"] == "ClusterIP"
    app.await_addresses("web", [])

    scenario.site()
    assert get("kube-system", "service", "traefik")["spec"]["type"] == "LoadBalancer"
    app.await_page("web", S1, 80, host=HOST)


def test_new_volumes_follow_the_storage_path(scenario):
    app.apply(app.stateful_set("old", "a2"))
    app.await_starts("old", 1)
    scenario.keep({"server": {"slipway_server_config": {"default-local-storage-path": "/srv/my volumes"}}})
    assert "New volumes go to /srv/my volumes" in scenario.site().output
    app.apply(app.stateful_set("new", "a1"))
    app.await_starts("new", 1)
    assert app.directory_of("new").startswith("/srv/my volumes/pvc-")


def test_disable_removes_each_part_and_leaves_the_data(scenario):
    names = ["servicelb", "local-storage", "traefik", "metrics-server"]
    overlay = {"server": {"slipway_host_config": {"disable": names}}}
    assert "delete Deployment kube-system/traefik" in scenario.site("--check", "--diff", overlay=overlay).output
    assert ours("traefik")
    scenario.site(overlay=overlay)
    assert [item for name in names for item in ours(name)] == []
    assert not listed("", "validatingadmissionpolicies")
    app.await_addresses("web", [])
    app.delete("pod/old-0")
    app.await_starts("old", 2)
    scenario.site()
    app.await_page("web", S1, 80, host=HOST)


def test_remove_node_and_reset_list_the_claims_and_keep_the_data(scenario):
    old, new = app.directory_of("old"), app.directory_of("new")
    asked = scenario.playbook("remove_node", "--extra-vars=slipway_remove=a2", ok=False)
    assert f"default/data-old-0 in {old}" in asked.output and "data-new-0" not in asked.output
    scenario.remove_node("a2")
    assert lab.read("a2", f"{old}/starts").split() == ["start"] * 2
    assert "which is not a node now" in scenario.playbook("status").output

    scenario.site()
    app.await_starts("old", 3)

    run = scenario.playbook("reset", CONFIRM)
    assert run.output.index(f"default/data-new-0 in {new}") < run.output.index("Take Slipway off the host")
    assert lab.exists("a1", f"'{new}/starts'") and lab.exists("a2", f"{old}/starts")
    assert lab.ssh("a2", f"ls {lab.DATA}").split() == ["storage", "volume-records"]
    assert not lab.exists("s1", lab.DATA)
