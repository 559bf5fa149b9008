#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
module: _admit
short_description: Prepare the cluster for its nodes (private)
extends_documentation_fragment: slipway.k8s._private
"""

EXAMPLES = """
# Only Slipway's roles call it.
[]
"""

from ..module_utils._cluster.admission import admit
from ..module_utils._steps.serve import serve

if __name__ == "__main__":
    serve(admit, writes=False)
