"""Runs `lint`, `unit` or scenarios, and ends with a table and one line that sums them up."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
_OUTCOMES = {"failure": "failed", "error": "error", "skipped": "skipped"}
# These say where things are. Any other SLIPWAY_* setting may change what a test does.
_PLACES = ("SLIPWAY_CACHE", "SLIPWAY_EVENTS", "SLIPWAY_LAB_PROXIES", "SLIPWAY_PROGRESS")


@dataclass(frozen=True)
class Result:
    name: str
    counts: Counter[str]
    seconds: int
    remembered: bool = False

    @property
    def passed(self) -> bool:
        return not (self.counts["failed"] or self.counts["error"])

    @property
    def verdict(self) -> str:
        return "passed earlier" if self.remembered else "passed" if self.passed else "FAILED"


def fingerprint(root: Path, environment: Mapping[str, str]) -> str | None:
    """Of the settings and of every file that git does not ignore. Outside a clone there is none."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listing = subprocess.run(command, cwd=root, capture_output=True)
    if listing.returncode:
        return None
    files = {}
    for name in filter(None, os.fsdecode(listing.stdout).split("\0")):
        path = root / name
        if path.is_symlink():
            files[name] = f"link {os.readlink(path)}"
        elif path.is_file():
            files[name] = f"{path.stat().st_mode & 0o100} {hashlib.sha256(path.read_bytes()).hexdigest()}"
    settings = {
        name: value for name, value in environment.items() if name.startswith("SLIPWAY_") and name not in _PLACES
    }
    return hashlib.sha256(json.dumps([files, settings], sort_keys=True).encode()).hexdigest()


class Passes:
    """Each suite's last pass, with the fingerprint that it is good for."""

    def __init__(self, root: Path) -> None:
        self._directory = root / ".lab/passed"

    def find(self, name: str, tree: str | None) -> Result | None:
        try:
            kept = json.loads((self._directory / name).read_text())
        except (FileNotFoundError, ValueError):
            return None
        return Result(name, Counter(kept["counts"]), kept["seconds"], True) if kept["tree"] == tree else None

    def keep(self, result: Result, tree: str) -> None:
        self._directory.mkdir(parents=True, exist_ok=True)
        kept = {"tree": tree, "counts": result.counts, "seconds": result.seconds}
        (self._directory / result.name).write_text(json.dumps(kept))

    def forget(self, name: str) -> None:
        (self._directory / name).unlink(missing_ok=True)


def _command(name: str) -> list[str]:
    if name == "lint":
        return ["scripts/lint"]
    if name == "unit":
        spread = ["--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal"]
        return [
            sys.executable,
            "-m",
            "pytest",
            "--quiet",
            *spread,
            "tests/unit",
            "--junitxml=.lab/logs/unit/verify.xml",
        ]
    return ["scripts/scenario", name]


def _reports(directory: Path) -> set[tuple[Path, int]]:
    return {(report, report.stat().st_mtime_ns) for report in directory.glob("*.xml")}


def _outcomes(reports: Sequence[Path]) -> Counter[str]:
    cases = (case for report in reports for case in ElementTree.parse(report).iter("testcase"))
    return Counter(next((_OUTCOMES[part.tag] for part in case if part.tag in _OUTCOMES), "passed") for case in cases)


def run_suite(root: Path, name: str) -> Result:
    logs = root / ".lab/logs" / name
    # A suite that fails early leaves the reports of its last run in place.
    stale, start = _reports(logs), time.monotonic()
    process = subprocess.Popen(_command(name), cwd=root)
    try:
        status = process.wait()
    finally:
        # Ctrl-C reaches the scenario too, which then takes the lab down.
        process.wait()
    reports = [report for report, _ in _reports(logs) - stale]
    counts = _outcomes(reports)
    unreported = name != "lint" and logs / "verify.xml" not in reports
    # A scenario that left anything out has not passed.
    partial = name != "unit" and counts["skipped"] > 0
    if (status or unreported or partial) and not (counts["failed"] or counts["error"]):
        counts["error"] = 1
    return Result(name, counts, round(time.monotonic() - start))


def run_suites(root: Path, names: Sequence[str], resume: bool) -> list[Result]:
    passes, results = Passes(root), []
    for name in names:
        tree = fingerprint(root, os.environ) if resume else None
        if earlier := passes.find(name, tree):
            print(f"=== {name}: skipped, as it has passed with these files and settings", flush=True)
            results.append(earlier)
            continue
        print(f"=== {name}", flush=True)
        passes.forget(name)
        result = run_suite(root, name)
        results.append(result)
        print(f"=== {name}: {result.verdict} after {_clock(result.seconds)}", flush=True)
        # After an edit during the run, it is not known which files were tested.
        if result.passed and tree and tree == fingerprint(root, os.environ):
            passes.keep(result, tree)
        if not (result.passed or resume):
            break
    return results


def _clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[name]} {name}" for name in ("failed", "passed", "skipped", "error") if counts[name])


def table(results: Sequence[Result]) -> str:
    width = max(len(result.name) for result in results)
    return "\n".join(
        f"{result.name:{width}}  {result.verdict:14}  {_clock(result.seconds):>6}  {_counted(result.counts)}".rstrip()
        for result in results
    )


def summary(results: Sequence[Result], seconds: int) -> str:
    """In the form that .ci/run looks for."""
    total: Counter[str] = sum((result.counts for result in results), Counter())
    return f"{_counted(total) or '0 passed'} in {seconds}s"


def main(words: Sequence[str], root: Path = ROOT) -> int:
    known = ["lint", "unit", *sorted(file.parent.name for file in root.glob("molecule/*/molecule.yml"))]
    parser = argparse.ArgumentParser(prog="scripts/run-tests", description=__doc__)
    parser.add_argument("names", nargs="+", choices=known, metavar="NAME", help=", ".join(known))
    parser.add_argument(
        "--resume",
        action="store_true",
        help="go on after a failure, and skip what has passed with the same files and SLIPWAY_* settings",
    )
    arguments = parser.parse_args(words)
    start = time.monotonic()
    try:
        results = run_suites(root, arguments.names, arguments.resume)
    except KeyboardInterrupt:
        return 130
    print(f"\n{table(results)}\n\n{summary(results, round(time.monotonic() - start))}")
    return 0 if all(result.passed for result in results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
