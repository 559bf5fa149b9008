"""On a host: the rolling restart between units and pods, the early kubelet, and the pulling of images."""

import json
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import stamps, systemd
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._components import installed
from ansible_collections.slipway.k8s.plugins.module_utils._host import cri
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import (
    RestartComponents,
    StartKubeletEarly,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import PullImages
from ansible_collections.slipway.k8s.plugins.module_utils._steps import early_kubelet, pull, rolling_restart

NAMES = ("etcd", "kube-apiserver", "kubelet")


def components(machine, kind, names=NAMES, bad=""):
    return [
        replace(
            machine.component(name, kind + " bad" * (name == bad)),
            run_by=("kubelet",) if kind == "pod" and name != "kubelet" else (),
        )
        for name in names
    ]


def spec(machine, kind, names=NAMES, bad=""):
    return RestartComponents(machine.layout.data, components(machine, kind, names, bad), 10)


def start_kubelet_early(machine):
    [kubelet] = components(machine, "pod", ["kubelet"])
    early_kubelet.start(StartKubeletEarly(machine.layout.data, kubelet, 10, leaf=None), False)


def run_as(machine, kind):
    machine.converge(components(machine, kind))
    machine.memory.calls.clear()


def started(machine):
    return [call.split()[1] for call in machine.memory.calls if call.startswith("start")]


PODS_ORDER, UNITS_ORDER = ["kubelet", "etcd", "kube-apiserver"], list(NAMES)


@pytest.mark.parametrize(
    ("before", "after", "order", "back"),
    [("unit", "pod", PODS_ORDER, UNITS_ORDER), ("pod", "unit", UNITS_ORDER, PODS_ORDER)],
)
def test_the_kubelet_takes_pods_whenever_one_is_started(machine, before, after, order, back):
    run_as(machine, before)
    with pytest.raises(SlipwayError, match="running again"):
        rolling_restart.restart(spec(machine, after, bad=order[-1]), False)
    assert started(machine) == order + back
    assert set(machine.memory.running.values()) == {before}


def test_an_upgrades_first_pass_restarts_the_kubelet_only_for_a_change_of_executor(machine):
    run_as(machine, "unit")
    first_pass = spec(machine, "pod", NAMES[:2])
    rolling_restart.restart(replace(first_pass, runners=components(machine, "pod", ["kubelet"])), False)
    rolling_restart.restart(replace(first_pass, runners=components(machine, "other", ["kubelet"])), False)
    assert started(machine) == PODS_ORDER


def test_an_early_kubelet_is_no_generation_to_go_back_to(machine):
    start_kubelet_early(machine)
    assert machine.memory.running == {"kubelet": "pod"}
    assert installed.last_healthy(machine.layout, "kubelet") is None


def test_a_kubelet_that_takes_no_pods_yet_is_restarted_early(machine):
    run_as(machine, "unit")
    start_kubelet_early(machine)
    assert machine.memory.running["kubelet"] == "pod"


def test_wanted_and_last_good_images_are_pinned_and_an_archives_pin_is_left(machine, monkeypatch):
    own = {pull.PINNED: "pinned", pull.OWN_LABEL: "yes"}
    held = {"etcd:old": dict(own), "etcd:good": dict(own), "pause:1": {pull.PINNED: "pinned"}}

    def ctr(_, verb, *words):
        if verb == "label":
            held[words[0]].update(word.split("=") for word in words[1:])
            return ""
        return "\n".join(name for name in held if len(words) == 1 or held[name].get(words[1].split('"')[1]))

    monkeypatch.setattr(pull, "ctr", ctr)
    monkeypatch.setattr(cri, "has_image", lambda _, image: image in held)
    monkeypatch.setattr(cri, "pull", lambda _, image, limit: held.setdefault(image, {}) is not None)
    machine.converge(components(machine, json.dumps("etcd:good"), ["etcd"]))
    asked = PullImages(machine.layout.data, socket="", images=[], ctr="ctr", runtime=spec(machine, "", []))
    assert pull.pull(replace(asked, images=["etcd:new", "pause:1"]), False).changes == ["pull etcd:new"]
    assert {name for name in held if held[name][pull.PINNED]} == {"etcd:good", "etcd:new", "pause:1"}
    pull.pull(asked, False)
    assert {name for name in held if held[name][pull.PINNED]} == {"pause:1"}


def test_a_pull_that_fails_is_tried_again_with_the_runtimes_pending_settings(machine, monkeypatch):
    machine.converge(components(machine, "no login", ["containerd"]))
    monkeypatch.setattr(systemd, "lines_since", lambda *_: ['level=error msg="PullImage etcd:1" error="401"'])
    monkeypatch.setattr(cri, "has_image", lambda *_: False)
    monkeypatch.setattr(cri, "pull", lambda *_: machine.memory.running["containerd"] == "login")
    asked = {"data_dir": machine.layout.data, "socket": "", "ctr": "", "images": ["etcd:1"]}
    with pytest.raises(SlipwayError, match=r'Cannot pull etcd:1.*said: "401"'):
        pull.pull(PullImages(**asked, runtime=spec(machine, "no login", ["containerd"])), False)
    changes = pull.pull(PullImages(**asked, runtime=spec(machine, "login", ["containerd"])), False).changes
    assert changes[-2:] == ["restart slipway-containerd.service", "pull etcd:1"]
    assert stamps.holding(machine.layout) == {"pull": stamps.digest(asked)}
