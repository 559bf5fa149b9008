import json
import random

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._pki import key_files
from ansible_collections.slipway.k8s.plugins.plugin_utils._kubeadm import arguments, configurations
from ansible_collections.slipway.k8s.plugins.plugin_utils._kubeadm.installation import API_SERVER, Program
from unit.support.kubeadm import COREFILE, KUBELET

OURS = {"cgroupDriver": "cgroupfs", "clusterDNS": ["10.96.0.10"], "clusterDomain": "cluster.local"}
OURS["authentication"] = {"anonymous": {"enabled": False}}


def kubelet(*flags, **settings):
    return configurations.kubelet(Program(["kubelet", *flags]), {**KUBELET, **settings}, OURS)


def test_what_kubeadm_writes_by_itself_is_left_out():
    assert kubelet("--config=/a", "--node-ip", "10.0.0.1") == ([], {}, [])


def test_a_kubelets_setting_becomes_a_flag_or_a_patch_or_is_named_as_lost():
    flags, patch, lost = kubelet(
        "--max-pods",
        "50",
        maxPods=200,
        clusterDNS=["169.254.25.10"],
        evictionHard={"memory.available": "1Gi"},
        kubeReserved={"cpu": "1", "memory": "1Gi"},
        registryPullQPS=0,
        memorySwap={"swapBehavior": "LimitedSwap"},
        tlsCertFile="/own.crt",
    )
    assert sorted(flags) == [
        "cluster-dns=169.254.25.10",
        "eviction-hard=memory.available<1Gi",
        "kube-reserved=cpu=1,memory=1Gi",
        "max-pods=50",
    ]
    assert configurations.nested(patch) == {"registryPullQPS": 0, "memorySwap": {"swapBehavior": "LimitedSwap"}}
    assert len(lost) == 1 and "tlsCertFile" in lost[0]


@pytest.mark.parametrize("seed", range(20))
def test_no_unknown_setting_or_flag_is_dropped(seed):
    chance = random.Random(seed)

    def tree(depth):
        names = (f"key{chance.randrange(1000)}" for _ in range(chance.randint(1, 4)))
        leaves = (7, 0, False, "text: with, marks", ["a", "b"])
        return {name: tree(depth - 1) if depth and chance.random() < 0.5 else chance.choice(leaves) for name in names}

    settings = tree(3)
    assert configurations.nested(kubelet(**settings)[1]) == settings
    flags = [f"flag-{chance.randrange(5)}={chance.choice(['a=b', 'c d', '', '/e'])}" for _ in range(8)]
    assert arguments.extra(API_SERVER, Program(["api", *(f"--{flag}" for flag in flags)]), "any") == flags


def test_kube_proxys_settings_become_flags():
    settings = {
        "clusterCIDR": "",
        "mode": "ipvs",
        "ipvs": {"strictARP": True, "scheduler": "", "tcpTimeout": "15m0s", "syncPeriod": "0s"},
        "conntrack": {"maxPerCore": 0, "min": None},
        "clientConnection": {"qps": 0, "kubeconfig": "/var/lib/kube-proxy/kubeconfig.conf"},
        "enableProfiling": False,
    }
    flags, lost = configurations.kube_proxy(yaml.safe_dump(settings), "10.42.0.0/16")
    assert flags == ["cluster-cidr=", "conntrack-max-per-core=0", "ipvs-strict-arp=true", "proxy-mode=ipvs"]
    assert lost == ["kube-proxy's ipvs.tcpTimeout: 15m0s"]


def test_only_kubeadms_corefile_is_usual():
    assert configurations.is_usual_corefile(f"# ours\r\n{COREFILE}", "cluster.local")
    assert not configurations.is_usual_corefile(COREFILE.replace("errors", "log"), "cluster.local")
    assert not configurations.is_usual_corefile("", "cluster.local")


@pytest.mark.parametrize(
    ("resources", "providers", "cipher"),
    [
        (["secrets"], ["aescbc", "identity"], "aescbc"),
        (["secrets"], ["secretbox"], "secretbox"),
        (["secrets"], ["identity", "aescbc"], ""),
        (["secrets"], ["aescbc", "secretbox"], ""),
        (["secrets"], ["kms"], ""),
        (["secrets", "configmaps"], ["aescbc"], ""),
    ],
)
def test_encryption_is_kept_and_can_be_rotated_if_it_has_slipways_form(resources, providers, cipher):
    listed = [{name: {} if name == "identity" else {"keys": [{"name": "a", "secret": "b"}]}} for name in providers]
    document = {"resources": [{"resources": resources, "providers": listed}]}
    text, found = configurations.encryption(yaml.safe_dump(document))
    assert found == cipher
    assert (
        key_files.cipher_of(text) == (cipher, [{"name": "a", "secret": "b"}])
        if cipher
        else json.loads(text) == document
    )
