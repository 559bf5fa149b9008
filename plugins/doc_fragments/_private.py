# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = """
description:
  - A step of Slipway's roles. It can change in any release.
author: The Slipway authors (!UNKNOWN)
options:
  packed:
    description: The spec of the step and the code that carries it out. The action of the same name fills it in.
    type: str
    required: true
"""

    ACTION = """
description:
  - A step of Slipway's roles that runs on the controller. It can change in any release.
author: The Slipway authors (!UNKNOWN)
options: {}
"""
