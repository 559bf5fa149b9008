"""The contributing page shows a real step."""

import re

from .pages import ROOT

PAGE = (ROOT / "docs/development/contributing.md").read_text()


def test_each_piece_of_the_example_step_is_in_the_file_that_the_page_names():
    section = PAGE.partition("## Adding a step")[2].partition("\n## ")[0]
    pieces = re.findall(r"`((?:plugins|roles)/[^`]+)`.*?```\w+\n(.*?)```", section, re.DOTALL)
    assert len(pieces) == 5
    for place, code in pieces:
        paths = list((ROOT / place).glob("*.py")) or [ROOT / place]
        assert any(code.strip() in path.read_text() for path in paths), code
