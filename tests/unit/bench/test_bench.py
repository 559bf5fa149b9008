import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from bench import chart, relay, report
from bench.results import Results

ROOT = Path(__file__).parents[3]


def filled(path, **samples):
    results = Results(path, keep=False)
    for name, values in samples.items():
        for value in values:
            results.add(name.replace("__", "."), value)
    return results


def test_a_ratio_is_of_medians_and_a_miss_is_called_one(tmp_path):
    results = filled(tmp_path / "json", install__slipway=[90, 80, 500], install__kubeadm=[100], install__ping=[2])
    saved = json.loads(results.path.read_text())
    assert {name: value for name, value in saved.items() if name.endswith("_ratio")} == {"install_ratio": 0.9}
    cells = [cell.strip() for cell in report.table(results).splitlines()[2].split("|")]
    assert cells[2:-1] == ["90 s (80 to 500)", "100 s", "0.90", "at most 0.75", "MISSED"]


def test_a_part_that_is_measured_again_replaces_only_its_own_samples(tmp_path):
    filled(tmp_path / "json", install__noop=[3], install__ping=[2], scale__few=[1], scale__many=[7])
    again = Results(tmp_path / "json", keep=True)
    again.begin("install")
    assert (again.ratio("noop_ratio"), again.ratio("scale_ratio")) == (None, 7)
    assert Results(tmp_path / "json", keep=False).samples == {}


def test_the_chart_has_both_sides_on_one_scale():
    stages = {"slipway": {"A & B": [10], "no hosts": [0.01], "C": [4, 5, 9]}, "kubeadm": {"init": [30]}}
    bars = [each.attrib for each in ElementTree.fromstring(chart.svg(stages)) if "x" in each.attrib]
    assert [round(float(bar["width"]) / 490 * 30) for bar in bars if "width" in bar] == [10, 5, 30]


@pytest.mark.parametrize(
    ("argument", "status", "said"),
    [("--help", 0, "--rounds N"), ("instal", 2, "no part"), ("--servers=x", 2, "'x' is not"), ("plan", 0, "lab: up")],
)
def test_only_good_arguments_take_over_the_lab(tmp_path, argument, status, said):
    for name in ("bench", "collections", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    for name in ("lab", "scripts"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "lab/lab").write_text('#!/bin/sh\necho "lab: $1"\n')
    (tmp_path / "scripts/venv").write_text(f"#!/bin/sh\necho '{sys.prefix}'\n")
    run = subprocess.run([tmp_path / "scripts/bench", argument], capture_output=True, text=True, check=False)
    assert run.returncode == status, run.stderr
    assert said in run.stdout + run.stderr
    assert ("lab: up" in run.stdout) == (argument == "plan")


def test_the_relay_holds_each_block_back_and_keeps_their_order(monkeypatch):
    blocks, events = iter([b"one", b"two", b""]), []
    monkeypatch.setattr(relay, "time", SimpleNamespace(monotonic=lambda: 100, sleep=events.append))
    relay.carry(lambda: next(blocks), events.append, 0.25)
    assert events == [0.25, b"one", 0.25, b"two"]
