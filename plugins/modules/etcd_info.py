#!/usr/bin/python
# Copyright (c) The Slipway authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_info
short_description: Read a server's etcd name, peer address, members and state
version_added: 0.1.0
description:
  - Reads this host's member from its disk, and the list of members from the running cluster.
  - If this host's etcd is down, the other servers are asked. If none answers, RV(live) is false and the task succeeds.
  - It needs root on a server. On an agent or a bare host, RV(kind) is V(none) and the other values are empty.
author: The Slipway authors (!UNKNOWN)
extends_documentation_fragment: slipway.k8s._attributes.read_only
options:
  data_dir:
    description: Slipway's C(data-dir). Without it, the one that the host has recorded, or else C(/var/lib/slipway).
    type: path
"""

EXAMPLES = r"""
- name: Read this server's member and the cluster's members
  slipway.k8s.etcd_info:
  become: true
  register: etcd

- name: Require three voters
  ansible.builtin.assert:
    that: etcd.members | rejectattr('learner') | length == 3
"""

RETURN = r"""
kind:
  description: Whether the host has a member of its own, uses C(datastore-endpoint), or neither.
  returned: success
  type: str
  choices: [local, outside, none]
name:
  description: The name of this host's member. Empty unless RV(kind=local).
  returned: success
  type: str
  sample: s1
peer_url:
  description: That member's C(initial-advertise-peer-urls).
  returned: success
  type: str
  sample: https://192.0.2.11:2380
state:
  description:
    - etcd's C(initial-cluster-state), which is V(new) during a bootstrap and V(existing) ever after.
    - Empty on a host that has not begun to bootstrap or join a cluster.
  returned: success
  type: str
initial_cluster:
  description:
    - The members, in the form of etcd's C(initial-cluster).
    - If RV(live) is false, this is the value in the host's file, which names only this member once it has joined.
  returned: success
  type: str
  sample: s1=https://192.0.2.11:2380,s2=https://192.0.2.12:2380
member_id:
  description: The hexadecimal ID that the host has recorded for its member.
  returned: success
  type: str
has_data:
  description: Whether the host has a member's data.
  returned: success
  type: bool
endpoints:
  description: The client URLs of this host's member, or of the external etcd.
  returned: success
  type: list
  elements: str
live:
  description: Whether a running member gave RV(members).
  returned: success
  type: bool
members:
  description: The members of the running cluster. Empty if RV(live) is false.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: Its hexadecimal ID.
      type: str
    name:
      description: Its name. Empty until it has started once.
      type: str
    peer_url:
      description: Where the other members reach it.
      type: str
    client_url:
      description: Where clients reach it. Empty until it has started once.
      type: str
    learner:
      description: Whether it has no vote yet.
      type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import SlipwayError
from ..module_utils._cluster.etcd_info import info


def main() -> None:
    module = AnsibleModule(argument_spec={"data_dir": {"type": "path"}}, supports_check_mode=True)
    try:
        found = info(module.params["data_dir"])
    except SlipwayError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(changed=False, **found)


if __name__ == "__main__":
    main()
