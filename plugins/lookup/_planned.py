# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
name: _planned
short_description: What the plan says of plays (private)
description:
  - Used by Slipway's playbooks and roles. It can change in any release.
author: The Slipway authors (!UNKNOWN)
options:
  _terms:
    description: One name, such as V(lead), V(serial) or a group of the plan.
      V(inventory) and V(patcher) need no plan.
    required: true
  pattern:
    description: Gives a group as a play's hosts, which may not be empty.
    type: bool
    default: false
  host:
    description: Gives whether this host is in the group.
    type: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible import inventory, patch_host, run_state

# Matches nothing, and unlike an empty group draws no warning.
NOBODY = "!all"
UNPLANNED = {"lead": "localhost", "serial": "1"}


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[Any]:
        name = terms[0]
        if name == "inventory":
            return inventory.pattern(variables)
        if name == "patcher":
            return [patch_host.chosen() or variables["inventory_hostname"]]
        groups = run_state.get("groups", default={})
        found = groups.get(name)
        if name == "facts":
            # Each host gathers its own, and the first also those of the servers outside the limit.
            host = variables["inventory_hostname"]
            return [host, *(groups["outside"] if host == found[0] else ())] if host in (found or ()) else []
        if "host" in options:
            return [options["host"] in (found or ())]
        if name in UNPLANNED:
            return [found or UNPLANNED[name]]
        return found or ([NOBODY] if options.get("pattern") else [])
