"""The manual builds as a site, stays short, and begins each guide with an example."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from unit.docs import pages
from unit.docs.pages import ROOT

DOCS = ROOT / "docs"
GUIDES = sorted(DOCS.glob("guides/*.md"))
MOST_WORDS = 22_000
MOST_SENTENCES_BEFORE_THE_EXAMPLE = 2


def listed(nav):
    if isinstance(nav, str):
        return [nav]
    return [page for entry in (nav.values() if isinstance(nav, dict) else nav) for page in listed(entry)]


NAV = listed(yaml.safe_load((ROOT / "mkdocs.yml").read_text())["nav"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", str(folder)]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stdout + built.stderr
    return folder


def test_the_navigation_has_every_page_once():
    assert sorted(NAV) == sorted(str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md"))


def test_the_index_links_to_every_page_for_users():
    linked = {link.text for link in pages.found(r"\]\(([^)#]+)", (DOCS / "README.md").read_text())}
    assert {page for page in NAV if not page.startswith("development/")} - linked == {"README.md"}


def test_search_has_every_page(site):
    index = json.loads((site / "search/search_index.json").read_text())
    found = {entry["location"] for entry in index["docs"] if "#" not in entry["location"]}
    assert found == {"" if page == "README.md" else f"{page.removesuffix('.md')}/" for page in NAV}


def test_a_link_to_an_example_leads_to_a_copy_on_the_site(site):
    page = site / "guides/token-join/index.html"
    [link] = re.findall(r'href="([^"]*join-by-token[^"]*)"', page.read_text())
    assert (page.parent / link).read_text() == (ROOT / "examples/join-by-token.yml").read_text()


def test_the_manual_is_short():
    """Words are counted as by `wc -w`. The generated reference and the developers' pages have no limit."""
    counted = [page for page in pages.PAGES if page.parent.name != "development" and page.name != "options.md"]
    words = sum(len(page.read_text().split()) for page in counted)
    assert words <= MOST_WORDS, "Cut repetition, or move internals to docs/development."


def begins_with_an_example(text):
    first = min(pages.blocks(text), default=None)
    if first is None or first.language == "text":
        return False
    before = "\n".join(text.splitlines()[1 : first.line - 1])
    sentences = re.findall(r"[.:?!](?:\s|$)", re.sub(r"`[^`]*`", "code", before))
    return not pages.anchors(before) and len(sentences) <= MOST_SENTENCES_BEFORE_THE_EXAMPLE


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.name)
def test_a_guide_begins_with_an_example(guide):
    assert begins_with_an_example(guide.read_text())


@pytest.mark.parametrize(
    "body",
    ["Only prose.", "```text\noutput\n```", "## Later\n\n```sh\nls\n```", "One. Two. Three:\n\n```sh\nls\n```"],
)
def test_a_missing_or_late_example_is_found(body):
    assert not begins_with_an_example(f"# Page\n\n{body}\n")
