#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
module: _upgrade
short_description: Drain a node for its upgrade, and put it back (private)
extends_documentation_fragment: slipway.k8s._private
"""

EXAMPLES = """
# Only Slipway's roles call it.
[]
"""

from ..module_utils._steps.serve import serve
from ..module_utils._steps.upgrade import drain, give_back, resume

if __name__ == "__main__":
    serve({"drain": drain, "give_back": give_back, "resume": resume}, writes=False)
