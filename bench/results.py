"""The samples, saved as each arrives, and the ratios of their medians."""

from __future__ import annotations

import json
import os
import re
import statistics
from importlib.metadata import version
from pathlib import Path

# Each is the median of the first measure over that of the second.
RATIOS = {
    "install_ratio": ("install.slipway", "install.kubeadm"),
    "small_ratio": ("small.slipway", "small.kubeadm"),
    "upgrade_ratio": ("upgrade.slipway", "upgrade.kubeadm"),
    "packaged_ratio": ("install.packaged", "install.slipway"),
    "add_agent_ratio": ("install.add_agent.slipway", "install.add_agent.kubeadm"),
    "noop_ratio": ("install.noop", "install.ping"),
    "noop_far_ratio": ("install.noop.far", "install.ping.far"),
    "release_install_ratio": ("release.install.current", "release.install.previous"),
    "release_noop_ratio": ("release.noop.current", "release.noop.previous"),
    "scale_ratio": ("scale.many", "scale.few"),
    "scale_memory_ratio": ("scale.many.memory", "scale.few.memory"),
    "scale_process_ratio": ("scale.many.largest_process", "scale.few.largest_process"),
    "plan_ratio": ("plan.many", "plan.few"),
    "plan_slice_ratio": ("plan.many.agent_bytes", "plan.few.agent_bytes"),
    "policy_ratio": ("policy.rules.10000", "policy.rules.1000"),
    "addon_ratio": ("addons.many", "addons.few"),
}
Stages = dict[str, dict[str, list[float]]]


class Results:
    def __init__(self, path: Path, *, keep: bool) -> None:
        """With `keep`, the file's samples stay for the parts that are not measured again."""
        self.path = path
        earlier = json.loads(path.read_text()) if keep and path.exists() else {}
        # By the name of a part, a dot, and what was measured. Times are in seconds, and memory in MB.
        self.samples: dict[str, list[float]] = earlier.get("samples", {})
        # The seconds that each stage of an install took, by side.
        self.stages: Stages = earlier.get("stages", {})

    def begin(self, part: str) -> None:
        self.samples = {name: found for name, found in self.samples.items() if name.partition(".")[0] != part}
        if part == "install":
            self.stages = {}
        self._save()

    def add(self, name: str, value: float) -> None:
        self.samples.setdefault(name, []).append(round(value, 3))
        print(f"{name}: {value:.2f}", flush=True)
        self._save()

    def add_stages(self, side: str, stages: dict[str, float]) -> None:
        for name, seconds in stages.items():
            self.stages.setdefault(side, {}).setdefault(name, []).append(round(seconds, 2))
        self._save()

    def median(self, name: str) -> float | None:
        return statistics.median(self.samples[name]) if name in self.samples else None

    def ratio(self, name: str) -> float | None:
        first, second = map(self.median, RATIOS[name])
        return round(first / second, 3) if first and second else None

    def _save(self) -> None:
        document = {
            **{name: ratio for name in RATIOS if (ratio := self.ratio(name))},
            "machine": _machine(),
            "medians": {name: self.median(name) for name in self.samples},
            "spread": {name: [min(found), max(found)] for name, found in self.samples.items()},
            "samples": self.samples,
            "stages": self.stages,
        }
        self.path.write_text(json.dumps(document, indent=2) + "\n")


def _machine() -> dict[str, object]:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": next(iter(models), ""),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "ansible_core": version("ansible-core"),
    }
