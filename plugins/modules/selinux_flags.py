#!/usr/bin/python
# Copyright (c) The Slipway authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: selinux_flags
short_description: Decide whether containerd uses SELinux, and report the host's mode
version_added: 0.1.0
description:
  - Resolves k3s's C(selinux) and C(disable-selinux) options into one answer. With neither, it follows the host.
  - Reads the mode of the running kernel. No SELinux tools or libraries are needed.
author: The Slipway authors (!UNKNOWN)
extends_documentation_fragment: slipway.k8s._attributes.read_only
options:
  selinux:
    description: Whether containerd labels containers.
    type: bool
  disable_selinux:
    description:
      - The older, inverted spelling of O(selinux).
      - Setting both is an error, even when they agree.
    type: bool
"""

EXAMPLES = r"""
- name: Resolve the SELinux options
  slipway.k8s.selinux_flags:
    selinux: true
  register: labelling

- name: Require an enforcing host
  ansible.builtin.assert:
    that: labelling.host_mode == 'enforcing'
"""

RETURN = r"""
enabled:
  description:
    - The value for containerd's C(enable_selinux).
    - With neither option, it is true unless RV(host_mode) is V(disabled).
  returned: success
  type: bool
host_mode:
  description: The mode of the running kernel.
  returned: success
  type: str
  choices: [enforcing, permissive, disabled]
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import SlipwayError
from ..module_utils._host.selinux import enabled, host_mode


def main() -> None:
    module = AnsibleModule(
        argument_spec={"selinux": {"type": "bool"}, "disable_selinux": {"type": "bool"}}, supports_check_mode=True
    )
    try:
        wanted = enabled(module.params["selinux"], module.params["disable_selinux"])
    except SlipwayError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(changed=False, enabled=wanted, host_mode=host_mode())


if __name__ == "__main__":
    main()
