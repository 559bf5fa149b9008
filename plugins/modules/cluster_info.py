#!/usr/bin/python
# Copyright (c) The Slipway authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_info
short_description: Read a cluster's version and nodes through a kubeconfig
version_added: 0.1.0
description:
  - Calls the Kubernetes API as a user of the kubeconfig would, which proves the route, the certificate and the login.
  - It usually runs on the controller, with C(delegate_to) set to C(localhost).
author: The Slipway authors (!UNKNOWN)
requirements:
  - The Python package C(kubernetes)
extends_documentation_fragment: slipway.k8s._attributes.read_only
options:
  kubeconfig:
    description: The file to use. Without it, E(KUBECONFIG) or else C(~/.kube/config).
    type: path
  context:
    description: The context to use. Without it, the file's current one.
    type: str
"""

EXAMPLES = r"""
- name: Read the cluster from the controller
  slipway.k8s.cluster_info:
    kubeconfig: ~/.kube/slipway-default.yaml
  delegate_to: localhost
  become: false
  register: cluster

- name: Require that every node is Ready
  ansible.builtin.assert:
    that: cluster.nodes | rejectattr('ready') | length == 0
"""

RETURN = r"""
version:
  description: The version of the API server that answered.
  returned: success
  type: str
  sample: v1.34.3
endpoint:
  description: The URL that was called.
  returned: success
  type: str
  sample: https://192.0.2.11:6443
nodes:
  description: The cluster's nodes, by name.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The Node's name.
      type: str
    role:
      description: V(server) for a node with the control plane's label, else V(agent).
      type: str
    ready:
      description: Whether the node is Ready.
      type: bool
    version:
      description: The kubelet's version.
      type: str
    address:
      description: The node's first internal address.
      type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import SlipwayError
from ..module_utils._kube.cluster_info import read


def main() -> None:
    module = AnsibleModule(
        argument_spec={"kubeconfig": {"type": "path"}, "context": {"type": "str"}}, supports_check_mode=True
    )
    try:
        info = read(module.params["kubeconfig"], module.params["context"])
    except SlipwayError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(changed=False, **info)


if __name__ == "__main__":
    main()
