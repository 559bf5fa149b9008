"""Reads a k3s command line: shell quoting, without any expansion."""

from __future__ import annotations

import re

from .report import Invalid, shown_key
from .table import BY_SPELLING

_PIECE = re.compile(
    r"""(?P<space>[ \t\n]+)|'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*)"|\\(?P<escaped>.)"""
    r"""|(?P<plain>[^ \t\n'"\\]+)|(?P<unclosed>.)""",
    re.DOTALL,
)
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(r'\\(?:(["\\$`])|\n)')


def split_words(text: str) -> list[str]:
    # shlex keeps line continuations, and takes quadratic time over a long word.
    words: list[list[str]] = [[]]
    for piece in _PIECE.finditer(text.lstrip("\ufeff").replace("\r\n", "\n")):
        kind = str(piece.lastgroup)
        if kind == "unclosed":
            raise Invalid(
                f"The quote or backslash at character {piece.start() + 1} is never closed.", "Close it or remove it."
            )
        if kind == "space":
            words.append([])
        elif kind == "double":
            words[-1].append(_ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", piece[kind]))
        elif piece[0] != "\\\n":
            words[-1].append(piece[kind])
    return ["".join(pieces) for pieces in words if pieces]


def parse(text: str) -> list[tuple[str, str]]:
    """Each flag's name, known or not, and its value."""
    # A folded YAML string turns a line continuation into a backslash and a space.
    words = [word.lstrip() if word.startswith(" -") else word for word in split_words(text) if word != " "]
    words.reverse()
    flags: list[tuple[str, str]] = []
    while words:
        word = words.pop()
        if not word.startswith("-"):
            where = f"after the flag {shown_key(flags[-1][0])}" if flags else "at the start"
            raise Invalid(
                f"A word {where} belongs to no flag.",
                "Quote a value that holds spaces. Write booleans as --flag=false.",
            )
        name, equals, value = word.lstrip("-").partition("=")
        if not equals:
            value = _take_value(name, words)
        flags.append((name, value))
    return flags


def _take_value(name: str, remaining: list[str]) -> str:
    option = BY_SPELLING.get(name)
    if option is None:
        return remaining.pop() if remaining and not remaining[-1].startswith("-") else ""
    if option.type == "bool":
        return "true"
    if not remaining or (option.item_type != "argument" and _is_known_flag(remaining[-1])):
        raise Invalid(f"The flag --{name} has no value.", "Give it one, or remove it.")
    return remaining.pop()


def _is_known_flag(word: str) -> bool:
    return word.startswith("-") and word.lstrip("-").partition("=")[0] in BY_SPELLING
