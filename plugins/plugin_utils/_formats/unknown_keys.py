"""Names a key that a document should not have."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence


def describe_unknown(key: object, known: Sequence[str]) -> str:
    # A missing space, as in `{password:hunter2}`, makes the value part of the key. So may a stray comma.
    word = re.match(r"[A-Za-z_-]*", str(key))
    name = word[0] if word else ""
    if name in known:
        return f"`{name}` is run together with other text. Write `{name}: value`, with a space after the colon."
    close = difflib.get_close_matches(name.lower(), [candidate.lower() for candidate in known], n=1)
    if close:
        meant = next(candidate for candidate in known if candidate.lower() == close[0])
        return f"`{name}` is not a known key. Did you mean `{meant}`?"
    subject = f"`{name}` is not a known key" if name == key else "one key is not known"
    return f"{subject}. The keys here are {', '.join(known)}."
