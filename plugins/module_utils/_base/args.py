"""A component's command line: defaults and the user's `*-arg` items, combined by k3s's rules."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .errors import SlipwayError

STARS = "********"

_GATES = "feature-gates"
_GATE_NAME = re.compile(r"(?:[\w-]*:)?\w+", re.ASCII)
_ON, _OFF = ("true", "t", "1", "yes", "on"), ("false", "f", "0", "no", "off")

_URL_PASSWORD = re.compile(r"(://[^\s/:@]*:)(?:(?!://)\S)+@")
_FLAG = re.compile(r"(?<![\w-])(?:(?P<assigned>[\w-]+)\+?=|(?P<spaced>--[\w-]+) +(?=[^\s\\-]))")
# A value may hold spaces, so in free text it runs to the next flag or the end of the line.
_VALUE = re.compile(r""".*?(?= +["']?--\w| \\$|$)""", re.MULTILINE)
_SECRET_NAME = re.compile(r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:secret|access|api)[-_]?key)$")
_HARMLESS = re.compile(r"""(?:(?:true|false)(?:,.*)?)?["']?""")


def build_args(
    defaults: Mapping[str, Any], extra: Sequence[str] = (), feature_gates: Mapping[str, Any] | None = None
) -> list[str]:
    """One `--key=value` word a value, sorted by key.

    An item of `extra` replaces the default of its key, unless the key's first mention is `key+=` (append) or
    `key-=` (prepend). Repeats keep their order. A default that is a list is repeated; one that is None is left out.
    Feature gates become one flag, in which `extra` wins over `feature_gates`, and that over `defaults`.
    """
    values = {str(key): _default_values(str(key), value) for key, value in defaults.items()}
    if feature_gates:
        gates = [_gate(str(name), state) for name, state in feature_gates.items()]
        values[_GATES] = values.get(_GATES, []) + [f"{name}={state}" for name, state in gates]
    mentioned = {_GATES}
    for position, item in enumerate([extra] if isinstance(extra, str) else extra, 1):
        key, operator, value = _split(item, position)
        gathered = values.get(key, []) if operator or key in mentioned else []
        values[key] = [value, *gathered] if operator == "-" else [*gathered, value]
        mentioned.add(key)
    if values.get(_GATES):
        values[_GATES] = [_merge_gates(values[_GATES])]
    argv = [f"--{key}={value}" for key in sorted(values) for value in values[key]]
    for word in argv:
        if "\0" in word:
            raise SlipwayError(f"{word.partition('=')[0]!r} holds a NUL byte, which no process can take. Remove it.")
    return argv


def arg_string(argv: Iterable[str]) -> str:
    """For reading only: nothing is quoted."""
    return " ".join(argv)


def flag_values(argv: Iterable[str], key: str) -> list[str]:
    prefix = f"--{key}="
    return [word[len(prefix) :] for word in argv if word.startswith(prefix)]


def joined(argv: Iterable[str]) -> list[str]:
    """With `--key value` written as `--key=value`."""
    words: list[str] = []
    for word in argv:
        if words and words[-1].startswith("-") and "=" not in words[-1] and not word.startswith("-"):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def mask(text: str) -> str:
    """Stars out passwords in URLs and the values of flags whose names say that they are secret."""
    parts, done = [], 0
    for flag in _FLAG.finditer(text):
        value = _VALUE.match(text, flag.end()) if flag.start() >= done else None
        if value and _is_secret(flag["assigned"] or flag["spaced"], value[0]):
            parts += [text[done : flag.end()], STARS]
            done = value.end()
    return _URL_PASSWORD.sub(rf"\g<1>{STARS}@", "".join(parts) + text[done:])


def masked_line(argv: Iterable[str]) -> str:
    """Like `mask(arg_string(argv))`, but sure of where each value ends, whatever it holds."""
    words = (word.partition("=") for word in argv)
    return arg_string(key + sign + (STARS if _is_secret(key, value) else mask(value)) for key, sign, value in words)


def _is_secret(name: str, value: str) -> bool:
    name = name.lower()
    if _HARMLESS.fullmatch(value):
        return False
    # Kubernetes has flags such as --kubelet-client-key that take a path.
    return bool(_SECRET_NAME.search(name)) or (name.endswith(("-key", "_key")) and not value.startswith("/"))


def _default_values(key: str, value: Any) -> list[str]:
    if value is None:
        return []
    items = value if isinstance(value, (list, tuple)) else [value]
    if not all(isinstance(item, (str, int, float)) for item in items):
        raise SlipwayError(f"The default of {key} must be text, a number, a boolean or a list of those. Quote it.")
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in items]


def _split(item: Any, position: int) -> tuple[str, str, str]:
    if not isinstance(item, str):
        raise SlipwayError(f"Argument number {position} is not text. Write it as `key=value`, in quotes.")
    written, sign, value = item.removeprefix("--").partition("=")
    key = written.rstrip("+-")
    if not key.strip():
        raise SlipwayError(f"Argument number {position} has no name. Write it as `key=value`.")
    return key, written[len(key) :][-1:], value if sign else "true"


def _merge_gates(lists: Iterable[str]) -> str:
    pairs = (pair.partition("=") for text in lists for pair in text.split(",") if pair.strip())
    gates = dict(_gate(name, state) for name, __, state in pairs)
    return ",".join(f"{name}={state}" for name, state in sorted(gates.items()))


def _gate(name: str, state: Any) -> tuple[str, str]:
    name, word = name.strip(), str(state).strip().lower()
    if not _GATE_NAME.fullmatch(name) or word not in _ON + _OFF:
        raise SlipwayError(f"{_GATES}: cannot read the gate {name!r}. Write each as `Name=true` or `Name=false`.")
    return name, "true" if word in _ON else "false"
