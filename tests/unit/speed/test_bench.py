import json
from xml.etree import ElementTree

from bench import chart, report
from bench.results import Results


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
