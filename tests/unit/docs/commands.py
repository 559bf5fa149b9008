"""Gives commands from the manual to their programs' own parsers. Each function yields what is wrong."""

import contextlib
import importlib
import io
import re
import shlex
import sys
from functools import cache

import yaml

from . import pages, snippets
from .pages import ROOT

# Other people's programs. Only the quoting is checked, and the files of ours that they name.
FOREIGN = {
    *("age", "ansible-builder", "apt-get", "cat", "cd", "crictl", "ctr", "curl", "dnf", "etcdctl", "export", "git"),
    *(
        "helm",
        "journalctl",
        "kubectl",
        "nft",
        "openssl",
        "pip",
        "pytest",
        "cp",
        "ssh",
        "sudo",
        "sysctl",
        "systemctl",
        "tar",
    ),
}
_OUR_PATH = re.compile(r"(docs|examples|lab|meta|molecule|playbooks|plugins|roles|scripts|tests)/[\w./-]*")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=.*")


def is_placeholder(word):
    return bool(re.search(r"\b[A-Z]{1,9}\b(?<!README)|\.\.\.", word))


def _program(words):
    return next((word for word in words if not _ASSIGNMENT.fullmatch(word)), "")


def is_command(text):
    """Whether its first line starts a program that is known here."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    program = _program(lines[0].split()) if lines else ""
    return program in FOREIGN or program in _CHECKS or program.startswith("scripts/")


def check(text):
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars="|&;")
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError as error:
            yield f"A shell cannot read it: {error}."
            continue
        start = 0
        for end, word in enumerate([*words, ";"]):
            if word in ("|", "&&", "||", ";"):
                yield from _command(words[start:end])
                start = end + 1


def _command(words):
    while words and (assigned := _ASSIGNMENT.fullmatch(words[0])):
        yield from setting(assigned[1])
        words = words[1:]
    if not words:
        return
    for word in words:
        yield from path(word)
    if words[0] in _CHECKS:
        yield from _CHECKS[words[0]](words[1:])
    elif words[0] not in FOREIGN and not words[0].startswith("scripts/"):
        yield f"The program {words[0]} is new to this test. Add it to FOREIGN in tests/unit/docs/commands.py."


def path(word):
    if _OUR_PATH.fullmatch(word) and not is_placeholder(word) and not (ROOT / word).exists():
        yield f"{word} is not in the repository."


@cache
def _tooling():
    patterns = ("Makefile", "lab/*", "scripts/*", "bench/*", "tests/cluster/**/*.py", "plugins/**/*.py")
    return "".join(file.read_text() for pattern in patterns for file in ROOT.glob(pattern) if file.is_file())


def setting(name):
    if name.startswith("SLIPWAY_") and not re.search(rf"\b{name}\b", _tooling()):
        yield f"Nothing reads {name} from the environment."


def _parse(parser, words):
    """The arguments, and the parser's complaint."""
    with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.redirect_stdout(io.StringIO()):
        try:
            return parser.parse_args(words), []
        except SystemExit as stop:
            errors = [line for line in said.getvalue().splitlines() if ": error: " in line]
            return None, errors if stop.code else []


@cache
def _ansible_parser(name):
    cli = getattr(importlib.import_module(f"ansible.cli.{name}"), f"{name.title()}CLI")([f"ansible-{name}", "--help"])
    cli.init_parser()
    return cli.parser


def _playbook(words):
    arguments, complaints = _parse(_ansible_parser("playbook"), words)
    yield from complaints
    if not arguments:
        return
    for name in arguments.args:
        known = name.removeprefix(snippets.PREFIX) in pages.playbooks() if name.startswith(snippets.PREFIX) else False
        if not (known or is_placeholder(name) or (ROOT / name).exists() or (ROOT / "examples" / name).exists()):
            yield f"There is no playbook {name}."
    for tag in (tag for listed in arguments.tags for tag in listed.split(",")):
        if not any(re.search(rf"tags: \[.*\b{tag}\b", file.read_text()) for file in ROOT.glob("roles/*/tasks/*")):
            yield f"No task has the tag {tag}."
    given = {}
    for text in arguments.extra_vars:
        if text.startswith("{"):
            given.update(yaml.safe_load(text))
        elif not text.startswith("@"):
            given.update(pair.split("=", 1) for pair in shlex.split(text))
    yield from snippets.variables({name: value for name, value in given.items() if not is_placeholder(str(value))})


def _doc(words):
    arguments, complaints = _parse(_ansible_parser("doc"), words)
    yield from complaints
    for name in arguments.args if arguments else ():
        known = pages.roles() if arguments.type == "role" else pages.modules()
        if name.removeprefix(snippets.PREFIX) not in known and not is_placeholder(name):
            yield f"There is no {arguments.type} {name}."


def _galaxy(words):
    yield from _parse(_ansible_parser("galaxy"), words)[1]
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    for word in words:
        if word.endswith(".tar.gz") and word not in (f"slipway-k8s-{version}.tar.gz", "slipway-k8s-*.tar.gz"):
            yield f"The tarball is slipway-k8s-{version}.tar.gz."


def _make(words):
    targets = re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(), re.M)
    for word in words:
        if assigned := _ASSIGNMENT.fullmatch(word):
            yield from setting(assigned[1])
        elif word not in targets and not word.startswith("-") and not is_placeholder(word):
            yield f"The Makefile has no target {word}."


@cache
def _lab_parser():
    sys.path.append(str(ROOT))
    return importlib.import_module("lab.cli")._parser()


def _lab(words):
    if any(map(is_placeholder, words)):
        return
    arguments, complaints = _parse(_lab_parser(), words)
    yield from complaints
    if arguments and arguments.command == "exec":
        yield from _command(arguments.words[arguments.words[:1] == ["--"] :])


def _scenario(words):
    if not is_placeholder(words[0]) and not (ROOT / "molecule" / words[0] / "molecule.yml").exists():
        yield f"There is no scenario {words[0]}."


_CHECKS = {
    "ansible-playbook": _playbook,
    "ansible-doc": _doc,
    "ansible-galaxy": _galaxy,
    "make": _make,
    "lab/lab": _lab,
    "scripts/scenario": _scenario,
}
