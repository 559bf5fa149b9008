"""Output of the programs that units run. Ansible's checks allow no `print` in code that modules may import."""

from __future__ import annotations

import sys


def say(line: str) -> None:
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()
