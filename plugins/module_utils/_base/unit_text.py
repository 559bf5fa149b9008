"""Quoting for systemd, so that a process gets exactly the words and environment it was meant to get."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from .errors import SlipwayError

_PLAIN_WORD = re.compile(r"[\w%$@+=:,./*<>-]+", re.ASCII)
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NOT_IN_ENVIRONMENT = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def exec_line(argv: Sequence[str]) -> str:
    """The text after `ExecStart=`. Each long flag gets a continuation line, so that a diff shows only what changed."""
    if not argv:
        raise SlipwayError("A unit's command is empty. Give it a program to run.")
    program = argv[0]
    # systemd has no way to escape these in the name of the program.
    if not program.startswith("/") or not program.isprintable() or set(program) & set("$\"'\\*?["):
        raise SlipwayError(
            f"systemd cannot run {program!r}. Use an absolute path without quotes, backslashes, `$` or wildcards."
        )
    return _word(program) + "".join((" \\\n  " if word.startswith("--") else " ") + _word(word) for word in argv[1:])


def environment_file(env: Mapping[str, Any]) -> str:
    lines = []
    for name, value in sorted(env.items(), key=lambda item: str(item[0])):
        if not _VARIABLE_NAME.fullmatch(str(name)):
            shown = str(name).partition("=")[0]
            raise SlipwayError(f"{shown!r} is not a variable's name as written. Use letters, digits and `_` only.")
        if not isinstance(value, (str, int, float)) or _NOT_IN_ENVIRONMENT.search(str(value)):
            raise SlipwayError(f"The environment variable {name} must be text without control characters. Correct it.")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        escaped = re.sub(r'["\\`$]', r"\\\g<0>", text)
        lines.append(f'{name}="{escaped}"\n')
    return "".join(lines)


def path_value(path: str) -> str:
    """For directives that take one path and know no quotes, such as `EnvironmentFile=`, which also expands globs."""
    if not path.startswith("/") or not path.isprintable() or path.endswith(" ") or set(path) & set("\\*?["):
        raise SlipwayError(
            f"systemd cannot take the path {path!r}. "
            "Use an absolute path without backslashes, wildcards, control characters or a space at its end."
        )
    return path.replace("%", "%%")


def _word(word: str) -> str:
    if re.search("[\0\ud800-\udfff]", word):
        flag = word.partition("=")[0] if word.startswith("--") else "an argument"
        raise SlipwayError(f"There is a NUL byte or invalid UTF-8 in {flag!a}. Remove it.")
    # Specifiers and variables are expanded after unquoting, so quotes alone do not protect them.
    doubled = word.replace("%", "%%").replace("$", "$$")
    return doubled if _PLAIN_WORD.fullmatch(word) else '"' + "".join(map(_character, doubled)) + '"'


def _character(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    return character if character.isprintable() else "".join(f"\\x{byte:02x}" for byte in character.encode())
