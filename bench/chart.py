"""Where an install's time goes: a bar for each stage, on one time axis for both sides."""

from __future__ import annotations

import statistics
from html import escape

from .results import Stages

WIDTH, LABELS, MARGIN, ROW = 820, 270, 60, 22
COLOURS = {"slipway": "#1f6feb", "kubeadm": "#8c959f"}
NAMES = {"slipway": "Slipway", "kubeadm": "kubeadm"}
# A play that had no hosts is quicker than this.
SHORTEST = 0.15


def _text(x: float, row: int, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{row * ROW + 15}"{style}>{escape(text)}</text>'


def svg(stages: Stages) -> str:
    medians = {
        side: {name: statistics.median(found) for name, found in stages[side].items()}
        for side in NAMES
        if side in stages
    }
    scale = (WIDTH - LABELS - MARGIN) / max(sum(own.values()) for own in medians.values())
    shapes, row = [], 0
    for side, own in medians.items():
        shapes.append(_text(8, row, NAMES[side], ' font-weight="bold"'))
        x, row = float(LABELS), row + 1
        for name, seconds in own.items():
            width = seconds * scale
            if seconds >= SHORTEST:
                bar = f'x="{x:.1f}" y="{row * ROW + 3}" width="{width:.1f}" height="{ROW - 6}" fill="{COLOURS[side]}"'
                shapes += [_text(20, row, name), f"<rect {bar}/>", _text(x + width + 5, row, f"{seconds:.1f} s")]
                row += 1
            x += width
    size = f'width="{WIDTH}" height="{row * ROW + 6}"'
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([frame, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
