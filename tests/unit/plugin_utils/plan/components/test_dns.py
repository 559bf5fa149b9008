import json

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import catalogue
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import releases
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Invalid
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components import dns, dns_parts
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.situation import assess
from unit.support import builders


def rendered(value=None, nodes=1, **config):
    asked = builders.request(builders.fresh_hosts("s1"), {"slipway_dns": value, "slipway_config": config})
    assert asked.hosts[0].settings.faults == ()
    items = dns.objects(assess(asked, []).cluster, asked.hosts[0].settings.variables.dns, nodes)
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in items}


def pod(objects, name):
    return objects[f"Deployment/{name}"]["spec"]["template"]["spec"]


@pytest.mark.parametrize(
    ("scaling", "nodes", "replicas"),
    [({}, 1, 1), ({}, 2, 2), ({}, 32, 2), ({}, 33, 3), ({"min": 3}, 1, 3), ({"max": 4, "nodes_per_replica": 1}, 9, 4)],
)
def test_coredns_replicas_follow_the_nodes(scaling, nodes, replicas):
    assert rendered({"scaling": scaling}, nodes)["Deployment/coredns"]["spec"]["replicas"] == replicas


def test_address_and_domain_are_the_clusters():
    objects = rendered({"address": "10.43.0.53", "domain": "Corp.Example."})
    assert objects["Service/kube-dns"]["spec"]["clusterIP"] == "10.43.0.53"
    assert "kubernetes corp.example in-addr.arpa" in objects["ConfigMap/coredns"]["data"]["Corefile"]
    kubelet = builders.text_of(
        builders.plan(builders.fresh_hosts("s1", "a1"), {"slipway_dns": {"address": "10.43.0.53"}}), "a1", "kubelet"
    )
    assert "10.43.0.53" in kubelet


def test_the_service_has_an_address_of_each_family_in_the_order_of_the_ranges():
    cluster = {
        "cluster-dns": ["10.43.0.10", "192.0.2.53", "fd00:43::a"],
        "service-cidr": ["fd00:43::/112", "10.43.0.0/16"],
    }
    assert dns_parts.service(cluster, ())["spec"]["clusterIPs"] == ["fd00:43::a", "10.43.0.10"]


@pytest.mark.parametrize(
    "value",
    [
        {"upstream_servers": ["192.0.2.53", "[2001:db8::53]:5353"], "stub_domains": {"corp.example": "192.0.2.54"}},
        "\ufeff# ours\r\n---\r\nupstreamnameservers: 192.0.2.53, [2001:db8::53]:5353\r\n"
        "stubdomains:\r\n  corp.example.: [192.0.2.54]\r\n",
    ],
)
def test_forwarding_reaches_the_corefile_and_renews_the_pods(value):
    objects = rendered(value)
    text = objects["ConfigMap/coredns"]["data"]["Corefile"]
    assert "forward . 192.0.2.53 [2001:db8::53]:5353\n" in text
    assert text.endswith("corp.example:53 {\n    errors\n    cache 30\n    forward . 192.0.2.54\n}\n")
    assert objects["Deployment/coredns"]["spec"]["template"] != rendered()["Deployment/coredns"]["spec"]["template"]


def test_placement_and_images():
    value = {"node_selector": {"tier": "infra"}, "tolerations": "infra=yes:NoSchedule", "images": {"coredns": "a/b:1"}}
    spec = pod(rendered(value), "coredns")
    assert spec["nodeSelector"] == {"tier": "infra"}
    assert {"key": "infra", "value": "yes", "effect": "NoSchedule"} in spec["tolerations"]
    assert spec["containers"][0]["image"] == "a/b:1"


def test_kube_dns_has_three_containers_and_leaves_its_replicas_to_the_autoscaler():
    value = {"provider": "kube-dns", "stub_domains": {"corp.example": "192.0.2.54"}, "scaling": {"max": 5}}
    objects = rendered(value, disable="coredns", **{"system-default-registry": "hub.example"})
    containers = pod(objects, "kube-dns")["containers"]
    assert [each["name"] for each in containers] == ["kubedns", "dnsmasq", "sidecar"]
    assert all(each["image"].startswith("hub.example/dns/") for each in containers)
    assert "replicas" not in objects["Deployment/kube-dns"]["spec"]
    assert json.loads(objects["ConfigMap/kube-dns"]["data"]["stubDomains"]) == {"corp.example": ["192.0.2.54"]}
    assert json.loads(objects["ConfigMap/kube-dns-autoscaler"]["data"]["linear"])["max"] == 5


def test_the_autoscaler_writes_no_log_files_on_its_read_only_root():
    [container] = pod(rendered({"provider": "kube-dns"}), "kube-dns-autoscaler")["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert "--logtostderr=true" in container["command"]


def test_no_provider_gives_no_objects_and_frees_the_address():
    assert rendered("none") == rendered(disable="coredns") == {}
    assert rendered({"provider": "none", "address": "192.0.2.53"}) == {}


@pytest.mark.parametrize(
    ("value", "config", "said"),
    [
        ("bind", {}, "'bind' is not a DNS provider"),
        ({"upstream_server": "192.0.2.53"}, {}, "Did you mean `upstream_servers`?"),
        ({"stub_domains": {"a.example": "ns.example"}, "domian": "a"}, {}, "192.0.2.53:5353. `domian` is not"),
        ({"upstream_servers": "127.0.0.53"}, {}, "the pod itself"),
        ({"upstream_servers": "192.0.2.53 }\nimport /etc"}, {}, "upstream_servers: "),
        ({"stub_domains": {"a {": "192.0.2.53"}}, {}, "not a DNS name"),
        ({"stub_domains": {"cluster.local": "192.0.2.53"}}, {}, "the cluster's own domain"),
        ({"images": {"dnsmasq": "a/b:1"}}, {}, "coredns has no image dnsmasq"),
        ({"provider": "none", "upstream_servers": "192.0.2.53"}, {}, "only address and domain"),
        ({"address": "10.43.0.53"}, {"cluster-dns": "10.43.0.10"}, "disagrees with cluster-dns in slipway_config"),
        ({"address": "192.0.2.53"}, {}, "not a free address"),
        ("coredns", {"disable": "coredns"}, "which slipway_config disables"),
        (["coredns"], {}, "where a mapping belongs"),
    ],
)
def test_refusals(value, config, said):
    (fault,) = resolve("s1", "server", {"slipway_dns": value, "slipway_config": config}, {}, {}).faults
    assert fault.variable == "slipway_dns"
    assert said in f"{fault.problem} {fault.remedy}"


def test_cilium_follows_the_cluster_and_is_never_a_second_network():
    cluster = {"flannel-backend": "none", "disable-kube-proxy": True, "cluster-cidr": ["10.42.0.0/16", "fd00::/56"]}
    values = catalogue.entry("cilium", {"cluster": cluster, "balancer_port": 7444})["values"]
    assert (values["k8sServicePort"], values["kubeProxyReplacement"], values["ipv6"]) == (7444, True, {"enabled": True})
    with pytest.raises(Invalid, match="flannel-backend: none"):
        catalogue.entry("cilium", {"cluster": {"flannel-backend": "vxlan"}, "balancer_port": 6444})


@pytest.mark.parametrize(("without_kube_proxy", "cni"), [(True, None), (False, {"chainingMode": "portmap"})])
def test_cilium_serves_host_ports_itself_or_through_portmap(without_kube_proxy, cni):
    cluster = {"flannel-backend": "none", "disable-kube-proxy": without_kube_proxy}
    values = catalogue.entry("cilium", {"cluster": cluster, "balancer_port": 6444})["values"]
    assert (values["kubeProxyReplacement"], values.get("cni")) == (without_kube_proxy, cni)
    assert "portmap" in releases.CNI_PLUGINS


@pytest.mark.parametrize("name", catalogue.NAMES)
def test_every_catalogue_entry_is_pinned(name):
    entry = catalogue.entry(name, {"cluster": {}, "balancer_port": 6444})
    assert entry["version"] if "chart" in entry else entry["checksum"]
