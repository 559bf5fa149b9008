"""What a release made public is still there, and means the same."""

import copy
from pathlib import Path

import pytest
import yaml
from unit.compatibility import surface

HELD = yaml.safe_load(Path(__file__).with_name("0.2.0.yml").read_text())
GONE = object()


def edited(path, value):
    result = place = copy.deepcopy(HELD)
    *parents, last = path.split("/")
    for name in parents:
        place = place[name]
    if value is GONE:
        del place[last]
    else:
        place[last] = value
    return result


def test_nothing_of_0_2_0_is_removed_or_changed():
    losses = surface.breaks(HELD, surface.read())
    assert not losses, "\n".join(losses)


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        ("groups", ["server", "worker"], "groups has lost agent"),
        ("variables/slipway_serial", GONE, "slipway_serial is gone"),
        ("variables/slipway_serial/default", "10%", "was '20%' and is '10%'"),
        ("variables/slipway_architectures/default", ["amd64", "arm64"], "default was"),
        ("variables/slipway_mirror/default", "https://mirror.example", "default is new"),
        ("options/data-dir/aliases", ["D"], "has lost d"),
        ("options/tls-san/scope", "agent", "scope was"),
        ("options/node-name", GONE, "node-name is gone"),
        ("options without effect/cluster-init", [True], "has lost False"),
        ("roles/server/tasks", ["main", "join"], "has lost admit"),
        ("modules/addon/options/owner", {"type": "str", "required": True}, "owner is new and required"),
        ("modules/addon/options/namespace/required", True, "required is new"),
        ("modules/addon/options/namespace/choices", ["default"], "choices is new"),
        ("modules/cluster_info/results/nodes", GONE, "nodes is gone"),
    ],
)
def test_a_loss_is_named(path, value, said):
    (found,) = surface.breaks(HELD, edited(path, value))
    assert said in found


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("tags", [*HELD["tags"], "new"]),
        ("variables/slipway_new", {"type": "str", "default": "x"}),
        ("options/node-name/aliases", ["n"]),
        ("options/disable/choices", [*HELD["options"]["disable"]["choices"], "new"]),
        ("modules/addon/options/owner", {"type": "str"}),
        ("modules/addon/options/name/required", GONE),
        ("modules/new", {"options": {"name": {"type": "str", "required": True}}, "results": {}}),
    ],
)
def test_an_addition_is_no_loss(path, value):
    assert surface.breaks(HELD, edited(path, value)) == []


def test_an_option_may_gain_an_effect_but_not_lose_it():
    later = edited("options without effect/default-runtime", GONE)
    later["options"]["default-runtime"] = {"type": "text", "scope": "node"}
    assert surface.breaks(HELD, later) == []
    assert surface.breaks(later, HELD) == ["options > default-runtime is gone"]
