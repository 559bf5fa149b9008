"""Takes secrets out of logs and other text that leaves a host."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from .._base import files
from .._base.args import STARS, mask
from .._base.paths import Layout

SHORTEST = 6
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        # A key, also where a log has put its lines on one, or has cut it short.
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]{0,8000}?(-----END [A-Z ]*PRIVATE KEY-----|\Z|(?=\n\n))",
        # The kubelet logs a whole container, with its environment, when it cannot start it.
        r"&(Container|ContainerConfig|Pod|PodSpec)\{.*?(?= start failed in pod|\n|\Z)",
        # Kubernetes' programs log whole objects at a high verbosity.
        r"(?<=Body)\"?(:| body=<)(.*)(\n.*\t.*)*",
        r"(?i)(?<=bearer )[\w.~+/=-]+|(?<=basic )[\w+/=]{8,}",
        r"\beyJ[\w-]+\.[\w-]+\.[\w-]+",
        # A bootstrap token.
        r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b",
    )
]


def secrets_on_host(layout: Layout) -> list[str]:
    """Those in the host's own files, which the inventory of this run need not have."""
    found = [files.read_text(layout.join_token) or ""]
    for path in glob.glob(f"{glob.escape(layout.config(''))}*.env"):
        text = files.read_text(path) or ""
        passwords = re.findall(r"://[^\s/:@]*:(\S+)@", text)
        found += [*passwords, *map(unquote, passwords)]
        found += re.findall(r"(?im)^\w*(?:TOKEN|SECRET|PASSWORD|KEY)\w*=\"?(.*?)\"?$", text)
    snapshots = files.read_whole_json(layout.config("snapshot.json"), {})
    bucket = snapshots.get("s3") or {}
    found += [
        snapshots.get("passphrase", ""),
        *(bucket.get(key, "") for key in ("access-key", "secret-key", "session-token")),
    ]
    return longest_first(found)


def longest_first(secrets: Iterable[str]) -> list[str]:
    return sorted({each.strip() for each in secrets if len(each.strip()) >= SHORTEST}, key=len, reverse=True)


def redact(text: str, secrets: Sequence[str]) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(STARS, text)
    for secret in secrets:
        text = text.replace(secret, STARS)
    return mask(text)
