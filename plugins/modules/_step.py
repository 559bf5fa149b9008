#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = """
module: _step
short_description: Run one step of the plan (private)
extends_documentation_fragment: slipway.k8s._private
"""

EXAMPLES = """
# Only Slipway's roles call it.
[]
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._steps.launcher import answer


def main() -> None:
    """Only the way in where a step cannot be piped to Python. The step's code comes in the argument."""
    module = AnsibleModule(
        argument_spec={"packed": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True
    )
    # As text, because Ansible rewrites parts of a structured result.
    module.exit_json(answer=answer(module.params["packed"]))


if __name__ == "__main__":
    main()
