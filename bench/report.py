"""The results against their targets, as a Markdown table."""

from __future__ import annotations

from collections.abc import Iterator

from .results import RATIOS, Results

# What is compared, in which unit, and the most that the ratio may be.
COMPARED = {
    "install_ratio": ("Install, against kubeadm", "s", 0.75),
    "small_ratio": ("Install of 1 + 1, against kubeadm", "s", 0.8),
    "upgrade_ratio": ("Upgrade by one minor version, against kubeadm", "s", 0.5),
    "add_agent_ratio": ("Add one agent, against kubeadm", "s", 0.9),
    "packaged_ratio": ("Install with the packaged components, against without", "s", 1.15),
    "noop_ratio": ("Nothing to change, against one `ping`", "s", 2),
    "noop_far_ratio": ("The same, with 50 ms added to each round trip", "s", 2.5),
    "release_install_ratio": ("Install, against the previous release", "s", 1.0),
    "release_noop_ratio": ("Nothing to change, against the previous release", "s", 1.0),
    "scale_ratio": ("`--check` on 50 bare hosts, against 5", "s", 10),
    "scale_memory_ratio": ("The same: all of the controller's processes", "MB", 10),
    "scale_process_ratio": ("The same: its largest process", "MB", 10),
    # Linear is 5. A fifth more is left for noise.
    "plan_ratio": ("The plan for 5,000 hosts, against 1,000", "s", 6),
    "plan_slice_ratio": ("The same: one agent's steps", "bytes", 1),
    "policy_ratio": ("The rules of 10,000 pods and 2,000 policies, against a tenth", "s", 12),
    "addon_ratio": ("An addon of 1,000 objects, against 100", "s", 10),
}
# The same for what stands alone. Some have no target.
ALONE = {
    "large.install": ("Install of 3 + 17", "s", None),
    "large.pairs": ("The same: ordered pairs of pods tried", "", None),
    "large.unreached": ("The same: pairs that failed", "", 0),
    "packaged.address.few": ("A LoadBalancer Service gets its addresses", "s", 2),
    "packaged.address.many": ("The same, beside 500 Services and 500 claims", "s", 2),
    "packaged.claim.few": ("A claim is bound, once its node is chosen", "s", 3),
    "packaged.claim.many": ("The same, beside 500 Services and 500 claims", "s", 3),
    "policy.change": ("A change of policy takes effect, beside 1,000 pods and 200 policies", "s", 1),
    "policy.memory": ("The same: Slipway's own services on the agent", "MB", 40),
    "idle.own.memory": ("Slipway's own services on an idle agent", "MB", 40),
    "idle.own.cpu": ("The same: share of a core", "%", 0.5),
    "idle.heartbeat_work": ("The same: bursts of heartbeats that caused route work", "", 0),
    "idle.haproxy.memory": ("haproxy on that agent", "MB", None),
    "idle.haproxy.cpu": ("The same: share of a core", "%", None),
}


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _figure(results: Results, name: str, unit: str) -> str:
    least, most = (_number(extreme(results.samples[name])) for extreme in (min, max))
    median = f"{_number(results.median(name) or 0)} {unit}".strip()
    return median if least == most else f"{median} ({least} to {most})"


def _verdict(value: float, most: float | None) -> list[str]:
    return ["", ""] if most is None else [f"at most {most:g}", "met" if value <= most else "MISSED"]


def _rows(results: Results) -> Iterator[list[str]]:
    for name, (what, unit, most) in COMPARED.items():
        if ratio := results.ratio(name):
            yield [
                what,
                *(_figure(results, each, unit) for each in RATIOS[name]),
                f"{ratio:.2f}",
                *_verdict(ratio, most),
            ]
    for name, (what, unit, limit) in ALONE.items():
        if (value := results.median(name)) is not None:
            yield [what, _figure(results, name, unit), "", "", *_verdict(value, limit)]


def table(results: Results) -> str:
    rows = [["Measure", "Median (spread)", "Against", "Ratio", "Target", "Result"], *_rows(results)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)
