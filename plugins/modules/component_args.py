#!/usr/bin/python
# Copyright (c) The Slipway authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: component_args
short_description: Build the command line of a Kubernetes component
version_added: 0.1.0
description:
  - Combines default flags with items such as those of k3s's C(kubelet-arg), by k3s's rules.
  - The result has one C(--key=value) word for each value, sorted by key. Values are never split, trimmed or quoted.
author: The Slipway authors (!UNKNOWN)
extends_documentation_fragment: slipway.k8s._attributes.read_only
options:
  defaults:
    description:
      - Flag names, without dashes in front, and their values.
      - A list repeats the flag, and V(null) leaves it out.
    type: dict
    default: {}
  extra:
    description:
      - A list of C(key=value) items. A single string is one item, commas and all.
      - An item replaces the default of its key, unless the key is first mentioned as C(key+=value), which
        appends, or C(key-=value), which prepends.
      - Repeated keys keep their order. An item without C(=) has the value V(true). One leading C(--) is dropped.
    type: raw
    default: []
  feature_gates:
    description:
      - Gate names and whether each is on.
      - All gates are merged into one C(--feature-gates) flag. For the same gate, O(extra) wins over this option,
        and this option over O(defaults).
    type: dict
    default: {}
notes:
  - The result holds the values as given. Set C(no_log) on the task if one of them is secret.
"""

EXAMPLES = r"""
- name: Build the API server's arguments
  slipway.k8s.component_args:
    defaults:
      enable-admission-plugins: NodeRestriction
      profiling: false
    extra:
      - enable-admission-plugins+=AlwaysPullImages
      - v=2
    feature_gates:
      ImageVolume: true
  register: apiserver
"""

RETURN = r"""
argv:
  description: The arguments, one word an item.
  returned: success
  type: list
  elements: str
  sample: ["--profiling=false", "--v=2"]
arg_string:
  description: The words joined by spaces. Nothing is quoted, so it suits a log but not a shell or a unit file.
  returned: success
  type: str
  sample: --profiling=false --v=2
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.args import arg_string, build_args
from ..module_utils._base.errors import SlipwayError


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "defaults": {"type": "dict", "default": {}},
            # As a `list`, Ansible would split a lone string at its commas.
            "extra": {"type": "raw", "default": []},
            "feature_gates": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    extra = module.params["extra"] or []
    try:
        argv = build_args(
            module.params["defaults"] or {},
            extra if isinstance(extra, list) else [extra],
            module.params["feature_gates"],
        )
    except SlipwayError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(changed=False, argv=argv, arg_string=arg_string(argv))


if __name__ == "__main__":
    main()
