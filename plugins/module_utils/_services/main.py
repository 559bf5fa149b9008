"""The entry point of the zipapp that units run. Each command imports only what it needs."""

from __future__ import annotations

import sys

from .._base.errors import SlipwayError


def main() -> None:
    command, *arguments = sys.argv[1:]
    try:
        if command == "gate":
            from . import start_condition

            start_condition.main(*arguments)
        elif command == "pod":
            from . import static_pod

            static_pod.main(*arguments)
        elif command == "end-pod":
            from . import static_pod

            static_pod.end(arguments[0], arguments[1])
        elif command == "balancer":
            from . import balancer

            balancer.prepare(*arguments)
        elif command == "sync":
            from . import sync

            sync.main(*arguments)
        elif command == "cni":
            from . import policy_plugin

            policy_plugin.main()
        elif command == "vip":
            from . import vip

            vip.main(*arguments)
        elif command == "upkeep":
            from . import upkeep

            upkeep.main(*arguments)
        elif command == "snapshot":
            from .._backup import snapshots

            snapshots.main(*arguments)
        elif command == "back-to-kubeadm":
            from .._adoption import way_back

            way_back.main()
        else:
            raise SlipwayError(f"Unknown command: {command}")
    except SlipwayError as error:
        raise SystemExit(str(error)) from None
