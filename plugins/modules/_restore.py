#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
module: _restore
short_description: Put a snapshot in place of the cluster's data (private)
extends_documentation_fragment: slipway.k8s._private
"""

EXAMPLES = """
# Only Slipway's roles call it.
[]
"""

from ..module_utils._steps.restore import begin, clear, fence, finish, install, prepare, rescue
from ..module_utils._steps.restore_source import find, verify
from ..module_utils._steps.serve import serve

if __name__ == "__main__":
    serve({work.__name__: work for work in (find, verify, prepare, fence, rescue, begin, clear, install, finish)})
