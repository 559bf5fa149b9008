#!/usr/bin/python
# Copyright (c) The Slipway authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_config
short_description: Write etcd's configuration file
version_added: 0.1.0
description:
  - Writes C(config) in etcd's data directory, as YAML for C(etcd --config-file). It does not start or restart etcd.
  - The directory gets mode 0700 and the file 0600. The file is replaced atomically.
  - The two security sections and the options with a default are always written. Others are left out when empty.
  - Lists of URLs or members may also be given as one comma-separated string.
author: The Slipway authors (!UNKNOWN)
extends_documentation_fragment: slipway.k8s._attributes
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  data_dir:
    description: etcd's data directory, as an absolute path. It is created if missing.
    type: path
    required: true
  name:
    description: This member's name.
    type: str
  initial_advertise_peer_urls:
    description: The URLs at which the other members reach this one.
    type: list
    elements: str
  initial_cluster:
    description: The members, each as C(name=peer URL).
    type: list
    elements: str
  initial_cluster_state:
    description: Whether the member bootstraps a cluster or joins one.
    type: str
    choices: [new, existing, ""]
  initial_cluster_token:
    description: Tells this cluster from others that were bootstrapped with the same members. It is not a credential.
    type: str
  listen_client_urls:
    description: Where to listen for clients.
    type: list
    elements: str
  listen_metrics_urls:
    description: Where to serve metrics and health.
    type: list
    elements: str
  listen_peer_urls:
    description: Where to listen for the other members.
    type: list
    elements: str
  advertise_client_urls:
    description: The URLs that clients are told to use.
    type: list
    elements: str
  snapshot_count:
    description: The number of transactions between etcd's internal snapshots.
    type: int
  force_new_cluster:
    description:
      - Makes this member the only one, every time that etcd starts from the file.
      - It can lose acknowledged writes. Copy the data first, and write the file again without it afterwards.
    type: bool
    default: false
  heartbeat_interval:
    description: Milliseconds between the leader's heartbeats. V(0) means the default.
    type: int
    default: 500
  election_timeout:
    description: Milliseconds without a heartbeat before an election. V(0) means the default.
    type: int
    default: 5000
  logger:
    description: The logging library.
    type: str
    default: zap
  log_outputs:
    description: Where the log goes.
    type: list
    elements: str
    default: [stderr]
  client_transport_security:
    description: TLS towards clients.
    type: dict
    suboptions: &security
      cert_file:
        description: The certificate that etcd presents.
        type: path
      key_file:
        description: The certificate's private key.
        type: path
      client_cert_auth:
        description: Whether the other side must present a certificate.
        type: bool
        default: false
      trusted_ca_file:
        description: The authority that the other side's certificate must come from.
        type: path
  peer_transport_security:
    description: TLS between members.
    type: dict
    suboptions: *security
  extra:
    description:
      - Further top-level keys of the file, with the types that etcd expects. Underscores in them become dashes.
      - They win over the other options. A mapping is merged into the section of its name, and V(null) removes a key.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Configure a lone etcd member
  become: true
  slipway.k8s.etcd_config:
    data_dir: /var/lib/etcd
    name: one
    initial_cluster: one=http://127.0.0.1:2380
    initial_advertise_peer_urls: http://127.0.0.1:2380
    listen_peer_urls: http://127.0.0.1:2380
    listen_client_urls: http://127.0.0.1:2379
    advertise_client_urls: http://127.0.0.1:2379
    extra:
      quota-backend-bytes: 8589934592
"""

RETURN = r"""
path:
  description: The file, also in check mode.
  returned: success
  type: str
  sample: /var/lib/etcd/config
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import SlipwayError
from ..module_utils._etcd.config_file import DEFAULTS, write


def main() -> None:
    strings = {"type": "list", "elements": "str"}
    security = {
        "type": "dict",
        "options": {
            "cert_file": {"type": "path"},
            "key_file": {"type": "path"},
            "client_cert_auth": {"type": "bool", "default": False},
            "trusted_ca_file": {"type": "path"},
        },
    }
    module = AnsibleModule(
        argument_spec={
            "data_dir": {"type": "path", "required": True},
            "name": {"type": "str"},
            "initial_advertise_peer_urls": strings,
            "initial_cluster": strings,
            "initial_cluster_state": {"type": "str", "choices": ["new", "existing", ""]},
            "initial_cluster_token": {"type": "str", "no_log": False},
            "listen_client_urls": strings,
            "listen_metrics_urls": strings,
            "listen_peer_urls": strings,
            "advertise_client_urls": strings,
            "snapshot_count": {"type": "int"},
            "force_new_cluster": {"type": "bool", "default": False},
            "heartbeat_interval": {"type": "int", "default": DEFAULTS["heartbeat_interval"]},
            "election_timeout": {"type": "int", "default": DEFAULTS["election_timeout"]},
            "logger": {"type": "str", "default": DEFAULTS["logger"]},
            "log_outputs": {**strings, "default": DEFAULTS["log_outputs"]},
            "client_transport_security": security,
            "peer_transport_security": security,
            "extra": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    try:
        written = write(module.params, module.check_mode)
    except SlipwayError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(changed=written.changed, path=written.path, diff=written.diff)


if __name__ == "__main__":
    main()
