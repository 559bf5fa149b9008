#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
module: _programs
short_description: Try staged programs, and clear old ones (private)
extends_documentation_fragment: slipway.k8s._private
"""

EXAMPLES = """
# Only Slipway's roles call it.
[]
"""

from ..module_utils._steps.programs import tidy, try_out
from ..module_utils._steps.serve import serve

if __name__ == "__main__":
    serve({"try_out": try_out, "tidy": tidy})
