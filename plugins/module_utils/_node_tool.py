"""The entry point of the zipapp that units run. Each command imports only what it needs."""

from __future__ import annotations

import sys

from ._errors import SlipwayError


def main() -> None:
    command, *arguments = sys.argv[1:]
    try:
        if command == "gate":
            from . import _gate

            _gate.main(*arguments)
        elif command == "pod":
            from . import _pod

            _pod.main(*arguments)
        elif command == "end-pod":
            from . import _pod

            _pod.end(arguments[0], arguments[1])
        elif command == "balancer":
            from . import _balancer

            _balancer.prepare(*arguments)
        elif command == "sync":
            from . import _sync

            _sync.main(*arguments)
        elif command == "upkeep":
            from . import _upkeep

            _upkeep.main(*arguments)
        elif command == "snapshot":
            from . import _snapshot

            _snapshot.main(*arguments)
        else:
            raise SlipwayError(f"Unknown command: {command}")
    except SlipwayError as error:
        raise SystemExit(str(error)) from None
