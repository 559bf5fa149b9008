#!/usr/bin/python
# Copyright (c) The Slipway authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: credential_provider_info
short_description: Check the kubelet's image credential providers
version_added: 0.1.0
description:
  - Providers are available when O(bin_dir) is a directory and O(config) is a file. Otherwise RV(reason) says why not,
    and the task succeeds.
  - When they are available, the task fails for whatever would make the kubelet exit at start, such as an unknown or
    missing field or a program that cannot be run. All faults are listed together, each with file and field.
  - The values of a provider's C(args) and C(env) are never returned or printed.
author: The Slipway authors (!UNKNOWN)
extends_documentation_fragment: slipway.k8s._attributes.read_only
options:
  bin_dir:
    description: The directory on the host that holds the providers' programs.
    type: path
    default: /var/lib/rancher/credentialprovider/bin
  config:
    description: The C(CredentialProviderConfig) file on the host, in YAML or JSON.
    type: path
    default: /var/lib/rancher/credentialprovider/config.yaml
  kubernetes_version:
    description:
      - The kubelet's version, such as V(1.34.3) or V(v1.34.3+k3s1). It decides the rules for C(tokenAttributes).
      - Without it, the rules of 1.34 and later apply.
    type: str
  feature_gates:
    description:
      - The kubelet's feature gates. Only C(KubeletServiceAccountTokenForCredentialProviders) matters here.
    type: dict
    default: {}
notes:
  - The file is parsed on the controller, so the host needs no YAML library.
"""

EXAMPLES = r"""
- name: Check the credential providers before the kubelet restarts
  become: true
  slipway.k8s.credential_provider_info:
    kubernetes_version: 1.34.3
  register: credentials

- name: Add them to the kubelet's arguments
  slipway.k8s.component_args:
    extra: "{{ credentials.kubelet_args }}"
"""

RETURN = r"""
available:
  description: Whether both paths exist and are of the right type.
  returned: success
  type: bool
reason:
  description: Why the providers are not available. Empty when they are.
  returned: success
  type: str
  sample: The bin directory /var/lib/rancher/credentialprovider/bin does not exist.
providers:
  description: The configured providers, in the file's order. Empty when they are not available.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The name of the provider and of its program.
      type: str
    api_version:
      description: The protocol that the program speaks.
      type: str
    match_images:
      description: The patterns of the images that it is asked about.
      type: list
      elements: str
    default_cache_duration:
      description: How long the kubelet keeps a credential that states no lifetime.
      type: str
kubelet_args:
  description: The two flags that switch the providers on. Empty when they are not available.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import SlipwayError
from ..module_utils._host.credential_providers import DEFAULT_BIN_DIR, DEFAULT_CONFIG, look


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "bin_dir": {"type": "path", "default": DEFAULT_BIN_DIR},
            "config": {"type": "path", "default": DEFAULT_CONFIG},
            "kubernetes_version": {"type": "str"},
            "feature_gates": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    try:
        found = look(module.params["bin_dir"] or DEFAULT_BIN_DIR, module.params["config"] or DEFAULT_CONFIG)
    except SlipwayError as error:
        module.fail_json(msg=str(error))
    else:
        # The action plugin of the same name turns this into the documented result.
        module.exit_json(changed=False, found=found, feature_gates=module.params["feature_gates"])


if __name__ == "__main__":
    main()
