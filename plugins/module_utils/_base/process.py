"""Running other programs, with failures that an operator can read."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from .errors import SlipwayError
from .progress import doing

# sudo and non-login shells often leave these off PATH.
SYSTEM_DIRECTORIES = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
MOST_OUTPUT_SHOWN = 4000


def _find(name: str, environment: Mapping[str, str]) -> str | None:
    directories = [*environment.get("PATH", "").split(os.pathsep), *SYSTEM_DIRECTORIES]
    return shutil.which(name, path=os.pathsep.join(filter(None, directories)))


def which(name: str) -> str | None:
    return _find(name, os.environ)


def _tail(output: str | bytes | None) -> str:
    text = output.decode("utf-8", "replace") if isinstance(output, bytes) else output or ""
    return f": {text.strip()[-MOST_OUTPUT_SHOWN:]}" if text.strip() else ""


def run(
    argv: Sequence[str],
    *,
    input: str | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 60,
    check: bool = True,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end. Errors leave out its arguments and standard output, which may hold secrets."""
    environment = {**os.environ, **(env or {}), "LC_ALL": "C"}
    name = os.path.basename(argv[0])
    program = _find(argv[0], environment)
    if program is None:
        raise SlipwayError(f"The program {argv[0]} is not installed on this host, or is not executable.")
    try:
        with doing(f"running {name}", minor=True):
            result = subprocess.run(
                [program, *argv[1:]],
                input=input or "",
                env=environment,
                timeout=timeout,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
    except subprocess.TimeoutExpired as error:
        raise SlipwayError(f"{name} did not finish within {timeout:g} s{_tail(error.stderr)}") from None
    except OSError as error:
        raise SlipwayError(f"{program} cannot be started: {error.strerror}") from None
    if check and result.returncode != 0:
        raise SlipwayError(f"{name} failed with status {result.returncode}{_tail(result.stderr)}")
    return result
