"""scripts/run-tests, in a small repository whose scenarios do what their names say."""

import os
import re
import subprocess

import pytest
import runner

SCENARIO = """#!/bin/sh
logs=.lab/logs/$1
mkdir -p "$logs"
echo "$1" >>.lab/ran
[ ! -e .lab/lab-is-broken ] || exit 1
report() { echo "<testsuite><testcase/><testcase>$1</testcase></testsuite>" >"$logs/verify.xml"; }
case $1 in
passes | also_passes) report "" ;;
fails) report "<failure/>" && exit 1 ;;
skips) report "<skipped/>" ;;
crashes) report "" && exit 1 ;;
edits) report "" && echo edited >>source ;;
esac
"""
NAMES = ("passes", "also_passes", "fails", "skips", "crashes", "edits", "reports_nothing")


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "SLIPWAY_"))]:
        monkeypatch.delenv(name)
    files = {"scripts/scenario": SCENARIO, "scripts/lint": "#!/bin/sh\n", ".gitignore": "/.lab/\n", "source": ""}
    for name, text in {**files, **{f"molecule/{name}/molecule.yml": "" for name in NAMES}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    for words in (["init", "--quiet"], ["add", "."]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True)
    return tmp_path


@pytest.fixture
def run(root, capsys):
    """Gives the exit status, the scenarios that ran, and the output without its times."""

    def start(words):
        ran = root / ".lab/ran"
        ran.unlink(missing_ok=True)
        status = runner.main(words.split(), root)
        output = re.sub(r"\d+:\d\d|\d+s$", "TIME", capsys.readouterr().out)
        return status, ran.read_text().split() if ran.exists() else [], re.sub(" +", " ", output).splitlines()

    return start


def test_a_plain_run_stops_at_a_failure(run):
    status, ran, lines = run("passes fails also_passes")
    assert (status, ran, lines[-1]) == (1, ["passes", "fails"], "1 failed, 3 passed in TIME")


def test_a_plain_run_skips_nothing(run):
    run("--resume passes")
    assert run("passes")[:2] == run("passes")[:2] == (0, ["passes"])


def test_resume_goes_on_and_then_repeats_only_what_failed(run):
    status, ran, lines = run("--resume lint passes fails also_passes")
    assert (status, ran) == (1, ["passes", "fails", "also_passes"])
    assert "=== fails: FAILED after TIME" in lines

    status, ran, lines = run("--resume lint passes fails also_passes")
    assert (status, ran) == (1, ["fails"])
    assert "=== passes: skipped, as it has passed with these files and settings" in lines
    assert lines[-6:] == [
        "lint passed earlier TIME",
        "passes passed earlier TIME 2 passed",
        "fails FAILED TIME 1 failed, 1 passed",
        "also_passes passed earlier TIME 2 passed",
        "",
        "1 failed, 5 passed in TIME",
    ]


@pytest.mark.parametrize("name", ["skips", "crashes", "reports_nothing"])
def test_a_scenario_that_did_not_check_everything_has_not_passed(run, name):
    run(f"--resume {name}")
    status, ran, lines = run(f"--resume {name}")
    assert (status, ran) == (1, [name])
    assert lines[-1].endswith("1 error in TIME")


@pytest.mark.parametrize(
    ("command", "again"),
    [
        ("echo more >source", True),
        ("touch untracked", True),
        ("rm source", True),
        ("chmod -x source", True),
        ("ln -s molecule link", True),
        ("touch source .lab/ignored", False),
        ("git rm --quiet --cached source", False),
    ],
)
def test_a_pass_is_good_for_the_same_content(run, root, command, again):
    run("--resume passes")
    subprocess.run(command, shell=True, cwd=root, check=True)
    assert bool(run("--resume passes")[1]) == again


@pytest.mark.parametrize(("name", "again"), [("SLIPWAY_QUICK", True), ("SLIPWAY_CORE", True), ("SLIPWAY_CACHE", False)])
def test_a_pass_is_good_for_the_same_settings(run, monkeypatch, name, again):
    run("--resume passes")
    monkeypatch.setenv(name, "1")
    assert bool(run("--resume passes")[1]) == again


def test_a_pass_during_an_edit_is_good_for_neither_tree(run, root):
    run("--resume edits")
    assert run("--resume edits")[1] == ["edits"]
    (root / "source").write_text("")
    assert run("--resume edits")[1] == ["edits"]


def test_a_later_failure_cancels_a_pass_and_counts_no_old_report(run, root):
    run("--resume passes")
    (root / ".lab/lab-is-broken").touch()
    assert run("passes")[2][-1] == "1 error in TIME"
    assert run("--resume passes")[:2] == (1, ["passes"])


def test_an_unknown_name_is_refused_before_anything_runs(run, root):
    with pytest.raises(SystemExit, match="2"):
        run("passes misspelt")
    assert not (root / ".lab/ran").exists()


def test_ci_finds_the_summary_and_no_other_line(root, capsys):
    (pattern,) = re.findall(r"grep -E '(.*?)'", (runner.ROOT / ".ci/run").read_text())
    runner.main(["--resume", "passes", "fails"], root)
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if re.search(pattern, line)] == lines[-1:]
