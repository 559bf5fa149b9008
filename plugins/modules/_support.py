#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
module: _support
short_description: Write the support archive (private)
extends_documentation_fragment: slipway.k8s._private.action
"""

EXAMPLES = """
# Only Slipway's roles call it.
[]
"""
