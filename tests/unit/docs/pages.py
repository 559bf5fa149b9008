"""The manual and the examples, cut into the pieces that can be checked."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# The scenario day_two has promtool check these.
OF_PROMETHEUS = ("prometheus.yml", "alerts.yml")
EXAMPLES = sorted(path for path in ROOT.glob("examples/**/*.yml") if path.name not in OF_PROMETHEUS)

_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
_INDENTED = re.compile(r"(?<=\n\n) {4}.*\n(?:\n* {4}.*\n)*")


class Piece(NamedTuple):
    line: int
    text: str
    language: str = ""


def _blanked(match):
    return "\n" * match[0].count("\n")


def _piece(match, text, language=""):
    return Piece(match.string.count("\n", 0, match.start()) + 1, text, language)


def found(pattern, text):
    """Each match's first group."""
    return [_piece(match, match[1]) for match in re.finditer(pattern, text, re.M)]


def blocks(page):
    fenced = [_piece(match, textwrap.dedent(match[3]), match[2]) for match in _FENCED.finditer(page)]
    rest = _FENCED.sub(_blanked, page)
    return [*fenced, *(_piece(match, textwrap.dedent(match[0])) for match in _INDENTED.finditer(rest))]


def prose(page):
    """Without the blocks, and with each line where it was."""
    return _INDENTED.sub(_blanked, _FENCED.sub(_blanked, page))


def spans(page):
    return [piece._replace(text=" ".join(piece.text.split())) for piece in found(r"`([^`]+)`", prose(page))]


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.text.lower()).replace(" ", "-") for title in found(r"^#+ (.+)", prose(page))}


def playbooks():
    return {path.stem for path in ROOT.glob("playbooks/[!_]*.yml")}


def roles():
    return {path.name for path in ROOT.glob("roles/*")}


def modules():
    return {path.stem for path in ROOT.glob("plugins/modules/*.py")}
