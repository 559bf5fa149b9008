import pytest


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("debug", "yes", True),
        ("debug", "Off", False),
        ("v", "4", 4),
        ("node-name", "Rack-2.Example", "rack-2.example"),
        ("node-name", ["one"], "one"),
        ("node-external-ip", "192.0.2.1, 2001:DB8:0::1", ("192.0.2.1", "2001:db8::1")),
        ("tls-san", ["[2001:db8::10]", "API.example.", "*.b.example"], ("2001:db8::10", "api.example", "*.b.example")),
        ("server", "https://[2001:db8::10]:6443/", "https://[2001:db8::10]:6443"),
        ("server", "https://api.example", "https://api.example"),
        ("container-runtime-endpoint", "/run/crio/crio.sock", "unix:///run/crio/crio.sock"),
        ("image-service-endpoint", "unix:///run/i.sock", "unix:///run/i.sock"),
        ("data-dir", "//srv/my cluster/", "/srv/my cluster"),
        ("node-label", ["a=1,b", "node-role.kubernetes.io/x=y", "a=2"], ("a=2", "b=", "node-role.kubernetes.io/x=y")),
        ("node-taint", ["a=1:NoSchedule", "a=:NoExecute", "a=2:NoSchedule"], ("a=2:NoSchedule", "a:NoExecute")),
        ("kubelet-arg", "eviction-hard=a<250Mi,b<7%", ("eviction-hard=a<250Mi,b<7%",)),
        ("kube-apiserver-arg", ["a=2", "a=1", "a=2", "p=$corp%i: "], ("a=2", "a=1", "a=2", "p=$corp%i: ")),
        ("cluster-cidr", "10.60.3.0/16", ("10.60.0.0/16",)),
        ("service-node-port-range", "20000+100", "20000-20100"),
        ("disable", "traefik,coredns", ("traefik", "coredns")),
        ("token", "abc+/=\r\ndef\n", "abc+/=\ndef"),
        *[("write-kubeconfig-mode", written, 0o644) for written in (420, 644, "644", "0644", "0o644")],
        *[("write-kubeconfig-mode", written, 0o400) for written in (256, 400)],
    ],
)
def test_value_is_normalised(clean, key, written, value):
    assert clean(slipway_config={key: written})[key] == value


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"node-name": "rack_2_gpu"}, "Use rack-2-gpu."),
        ({"node-name": "a" * 64}, "Use " + "a" * 63 + "."),
        ({"node-name": "a" * 55, "with-node-id": True}, "54 characters"),
        ({"node-name": False}, "Quote it"),
        ({"node-name": ["a", "b"]}, "one value"),
        ({"token": 5349}, "Quote it"),
        ({"token": "K10abc::server:x"}, "64 hexadecimal"),
        ({"debug": "maybe"}, "true or false"),
        ({"node-ip": "192.0.2.1/24"}, "without a mask"),
        ({"node-ip": "2001:db8::1"}, "IPv6 alone is not supported"),
        ({"node-ip": "192.0.2.1,192.0.2.2"}, "Keep one"),
        ({"node-ip": "127.0.0.1"}, "loopback"),
        ({"tls-san": "192.0.2.300"}, "neither an IP address nor"),
        ({"cluster-cidr": "fd00::/56"}, "IPv6 alone is not supported"),
        ({"cluster-cidr": "10.0.0.0/8"}, "10.0.0.0/8 overlaps service-cidr 10.43.0.0/16"),
        ({"cluster-cidr": "10.42.0.0/25"}, "/8 to /24"),
        ({"cluster-cidr": "127.0.0.0/16"}, "cannot be routed"),
        ({"service-cidr": "10.96.0.0/11"}, "too large"),
        ({"service-cidr": "10.96.0.0/30"}, "too small"),
        ({"service-cidr": "10.96.0.0", "cluster-dns": "10.96.0.10"}, "not a range"),
        ({"service-cidr": "10.96.0.0/16", "cluster-dns": "10.43.0.10"}, "get 10.96.0.10"),
        ({"cluster-dns": "10.43.0.1"}, "not a free address"),
        ({"https-listen-port": 70000}, "1 to 65535"),
        ({"https-listen-port": True}, "whole number"),
        ({"https-listen-port": 6444}, "taken by https-listen-port"),
        ({"lb-server-port": 2379}, "taken by etcd"),
        ({"advertise-port": 443}, "Set https-listen-port"),
        ({"service-node-port-range": "4-3"}, "Write 3-4"),
        ({"server": "192.0.2.1"}, "Write https://192.0.2.1:6443"),
        ({"server": "http://192.0.2.1"}, "Only https"),
        ({"container-runtime-endpoint": "npipe:////./pipe/x"}, "Windows"),
        ({"resolv-conf": "~/resolv.conf"}, "absolute"),
        ({"log": "/var/log/a\nExecStart=x"}, "control character"),
        *[({"data-dir": path}, "system directory") for path in ("/", "/var/lib/", "/etc/x", "/home", "/srv/a/../..")],
        ({"data-dir": "/var/lib/rancher/k3s/"}, "belongs to k3s"),
        ({"node-label": "a=b c"}, "not a valid value for a"),
        ({"node-label": {"a": "b"}}, "quoted string"),
        ({"node-taint": "a=b:noexecute"}, "key=value:NoExecute"),
        ({"flannel-backend": "ipsec"}, "wireguard-native"),
        ({"disable": "treafik"}, "Did you mean traefik?"),
        ({"write-kubeconfig-mode": 493}, "Quote it"),
        ({"etcd-snapshot-schedule-cron": "61 * * * *"}, "etcd-snapshot-schedule-cron: "),
        ({"kubelet-arg": ["a=1", "=1"]}, "kubelet-arg: Argument number 2"),
        ({"etcd-arg": "=1"}, "etcd-arg: "),
        ({"system-default-registry": "https://r.example"}, "without https://"),
        ({"selinux": True, "disable-selinux": False}, "both set"),
        ({"node_name": "a"}, "Did you mean node-name?"),
        ({"--tls-sans": "a"}, "Did you mean tls-san?"),
        ({"K3S_URL": "a"}, "Did you mean server?"),
        ({"node-name": "a", "node-name+": "b"}, "given several"),
    ],
)
def test_bad_value_gets_one_fault_with_its_cause(fault, config, said):
    line = fault(slipway_config=config)
    assert line.startswith("slipway_config: ")
    assert said in line


def test_all_faults_are_reported_together(read):
    settings = read(slipway_config={"node-ip": "x", "rootless": True, "tokn": "y"}, slipway_version="1.34")
    assert len(settings.faults) == 4


def test_dns_address_follows_the_service_range(clean):
    assert clean()["cluster-dns"] == ("10.43.0.10",)
    settings = clean(slipway_config={"service-cidr": "10.96.4.0/24"})
    assert (settings["cluster-dns"], settings.is_set("cluster-dns")) == (("10.96.4.10",), False)


def test_own_dns_may_lie_outside_the_service_range(clean):
    clean(slipway_config={"disable": "coredns", "cluster-dns": "169.254.20.10"})


def test_node_mask_decides_how_small_the_pod_range_may_be(clean):
    clean(slipway_config={"cluster-cidr": "10.42.0.0/25", "kube-controller-manager-arg": "node-cidr-mask-size=27"})


@pytest.mark.parametrize("disabled", [True, False])
def test_disable_selinux_is_folded_in_with_a_warning(clean, disabled):
    settings = clean(slipway_config={"disable-selinux": disabled})
    assert settings["selinux"] is not disabled
    assert "disable-selinux is deprecated" in settings.warnings[0]


def test_containerd_settings_warn_beside_an_external_runtime(clean):
    assert clean(slipway_config={"snapshotter": "native"}).warnings == ()
    (warning,) = clean(slipway_config={"snapshotter": "native", "docker": True}).warnings
    assert "snapshotter does not reach" in warning
