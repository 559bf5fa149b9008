"""Node names, labels and taints, by Kubernetes' rules."""

from __future__ import annotations

import re
from typing import Any

from . import scalars
from .network import is_dns_name
from .report import Invalid, nearest, shown

# The name is also the value of the kubernetes.io/hostname label, which is shorter than a DNS name may be.
MAX_NODE_NAME = 63
EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")

_WORD = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?")
_WORD_RULE = "Use up to 63 letters, digits, hyphens, underscores and dots, with a letter or digit at each end."


def valid_spelling(name: str) -> str:
    labels = re.sub(r"[^a-z0-9.-]+", "-", name.lower())[:MAX_NODE_NAME].split(".")
    return ".".join(filter(None, (label.strip("-") for label in labels))) or "node-1"


def node_name(value: Any) -> str:
    name = scalars.text(value).lower()
    if len(name) > MAX_NODE_NAME or not is_dns_name(name):
        raise Invalid(
            f"{shown(name)} is not a valid node name: up to {MAX_NODE_NAME} letters, digits, hyphens and dots.",
            f"Use {valid_spelling(name)}.",
        )
    return name


def _key_and_value(text: str) -> tuple[str, str]:
    key, __, value = (part.strip() for part in text.partition("="))
    prefix, slash, name = key.rpartition("/")
    if not _WORD.fullmatch(name) or (slash and not is_dns_name(prefix)):
        raise Invalid(f"{shown(key)} is not a valid key.", f"Write key=value or dns.prefix/key=value. {_WORD_RULE}")
    if value and not _WORD.fullmatch(value):
        raise Invalid(f"{shown(value)} is not a valid value for {key}.", _WORD_RULE)
    return key, value


def label(value: Any) -> str:
    return "=".join(_key_and_value(scalars.text(value)))


def taint(value: Any) -> str:
    text = scalars.text(value)
    pair, colon, effect = (part.strip() for part in text.rpartition(":"))
    if not colon or effect not in EFFECTS:
        meant = (colon and nearest(effect, EFFECTS)) or "NoSchedule"
        raise Invalid(
            f"{shown(text)} does not end in one of the effects {', '.join(EFFECTS)}.", f"Write key=value:{meant}."
        )
    return "=".join(filter(None, _key_and_value(pair))) + f":{effect}"


def label_identity(text: str) -> str:
    return text.partition("=")[0]


def taint_identity(text: str) -> str:
    pair, __, effect = text.rpartition(":")
    return f"{label_identity(pair)}:{effect}"
