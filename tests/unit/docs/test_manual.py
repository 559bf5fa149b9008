"""What the manual and the examples tell a reader to type must work."""

import ast
import json
import re

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.variables import NAMES, PUBLISHED
from unit.docs import commands, pages, snippets
from unit.docs.pages import ROOT

# These have tests of their own.
NOT_FOR_SLIPWAY = ("objects.yml", "execution-environment.yml")


def block_problems(block):
    if parse := {"json": json.loads, "python": ast.parse}.get(block.language):
        try:
            parse(block.text)
        except (ValueError, SyntaxError) as error:
            yield f"It is not {block.language}: {error}."
    elif block.language in ("sh", "bash") or (not block.language and commands.is_command(block.text)):
        yield from commands.check(block.text)
    elif block.language in ("", "yaml"):
        yield from snippets.check(block.text)
    elif block.language != "text":
        yield f"Blocks of {block.language} cannot be checked. Use yaml, json, python, sh, or text for output."


def link_problems(target, page):
    name, _, anchor = target.partition("#")
    file = page.parent / name if name else page
    if not file.exists():
        yield "The link leads to no file."
    elif anchor and anchor not in pages.anchors(file.read_text()):
        yield f"{file.name} has no such heading. It has: {', '.join(sorted(pages.anchors(file.read_text())))}."


# It uses each of Slipway's metrics.
ALERTS = set(re.findall(r"slipway_\w+", (ROOT / "examples/monitoring/alerts.yml").read_text()))


def name_problems(text):
    for piece in pages.found(r"(?<![\w/.-])(slipway_[a-z_]*[a-z])\b(?!\*)", text):
        if piece.text not in (*NAMES, *PUBLISHED) and piece.text not in ALERTS:
            yield piece, "There is no such variable."
    for piece in pages.found(r"slipway\.k8s\.([a-z_]+)", text):
        if piece.text not in pages.playbooks() | pages.roles() | pages.modules() | {"brief"}:
            yield piece, "The collection has no playbook, role or module of that name."
    for piece in pages.found(r"\b(SLIPWAY_\w+)", text):
        yield from ((piece, problem) for problem in commands.setting(piece.text))


def page_problems(text, page):
    for block in pages.blocks(text):
        yield from ((block, problem) for problem in block_problems(block))
    for span in pages.spans(text):
        whole = " " in span.text and commands.is_command(span.text)
        yield from ((span, problem) for problem in (commands.check if whole else commands.path)(span.text))
    for link in pages.found(r"\]\((?!https?:)([^)\s]+)\)", pages.prose(text)):
        yield from ((link, problem) for problem in link_problems(link.text, page))
    yield from name_problems(text)


def example_problems(text, example):
    for line in pages.found(r"^#   (\S.*)", text):
        yield from ((line, problem) for problem in commands.check(line.text))
    for page in pages.found(r"\b(docs/[\w/-]+\.md)", text):
        yield from ((page, problem) for problem in commands.path(page.text))
    if example.name not in NOT_FOR_SLIPWAY:
        switched_on = re.sub(r"(?m)^( +)# (?=slipway_\w+:|  )", r"\1", text)
        for form, label in ((text, "as it is"), (switched_on, "with its commented settings in force")):
            yield from ((pages.Piece(1, label), problem) for problem in snippets.check(form))
    yield from name_problems(text)


@pytest.mark.parametrize("file", [*pages.PAGES, *pages.EXAMPLES], ids=lambda file: str(file.relative_to(ROOT)))
def test_it_works_as_written(file):
    problems = (page_problems if file.suffix == ".md" else example_problems)(file.read_text(), file)
    lines = [
        f"{file.relative_to(ROOT)}:{piece.line}: `{piece.text.splitlines()[0]}`: {problem}"
        for piece, problem in problems
    ]
    if lines:
        pytest.fail("\n".join(dict.fromkeys(lines)), pytrace=False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("    ansible-playbook playbooks/backup.yml", "no playbook"),
        ("    ansible-playbook slipway.k8s.host", "no playbook"),
        ("    ansible-playbook site.yml --dry-run", "--dry-run"),
        ("    ansible-playbook site.yml \\\n        -e slipway_serial=half", "batch size"),
        ("    ansible-playbook site.yml --tags dns", "tag dns"),
        ("    make check && frobnicate", "frobnicate"),
        ("    lab/lab exec -- pytest tests/cluster/nothing", "not in the repository"),
        ("Run `make\nnothing`.", "no target nothing"),
        ("Run `lab/lab up --workers 2`.", "--workers"),
        ("Set `SLIPWAY_NOTHING`.", "Nothing reads"),
        ("Set `slipway_nothing`.", "no such variable"),
        ("See [this](reference/options.md#nothing).", "no such heading"),
        ("```yaml\nslipway_config: {kubelet-args: [v=2]}\n```", "kubelet-arg"),
        ("```yaml\nagent: {hosts: {a1: {slipway_host_config: {tls-san: x}}}}\n```", "tls-san"),
        ("```yaml\nworkers: {hosts: {a1: }}\n```", "No host is in"),
        ("    - name: shop\n      chrt: shop", "chrt"),
        ("    - hosts: all\n      tasks:\n        - slipway.k8s.addon: {nme: x}", "no option nme"),
        ("    some output", "```text"),
    ],
)
def test_a_mistake_is_found(text, said):
    problems = [problem for _, problem in page_problems(f"# Page\n\n{text}\n", ROOT / "docs/page.md")]
    assert any(said in problem for problem in problems), problems
