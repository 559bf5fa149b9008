#!/usr/bin/python
# Copyright (c) The Slipway authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: addon
short_description: Keep manifests or a Helm chart in a Slipway cluster
version_added: 0.2.0
description:
  - Applies one addon, records it in the cluster, repairs drift and deletes the objects that it no longer has.
  - It runs as root on a server. Files and templates are read on the controller, and URLs are fetched by the server.
  - Give one of O(content), O(src), O(template), O(url) and O(chart), or the O(name) of a catalogue entry alone.
  - The options are the keys of an entry in C(slipway_addons). An addon made by this module is not pruned by
    C(site.yml).
author: The Slipway authors (!UNKNOWN)
extends_documentation_fragment: slipway.k8s._attributes
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
    details: The data of Secrets is never shown.
options:
  name:
    description: The name under which the cluster records the addon. Up to 53 lower-case letters, digits and hyphens.
    type: str
    required: true
  state:
    description: V(absent) deletes what the addon created, as far as O(prune) allowed when it was last applied.
    type: str
    choices: [present, absent]
    default: present
  content:
    description: Manifests, as YAML or JSON text, a mapping or a list. Tag text that holds double braces C(!unsafe).
    type: raw
  src:
    description: A file or directory of manifests on the controller. It is never templated.
    type: path
  template:
    description: A Jinja template of manifests on the controller.
    type: path
  url:
    description: The HTTP or HTTPS address of a manifest.
    type: str
  checksum:
    description: What O(url) must hold, as C(sha256:) or C(sha512:) and hex digits.
    type: str
  patches:
    description: Changes to objects of the manifests, made before they are applied.
    type: list
    elements: dict
    suboptions:
      kind:
        description: The object's kind.
        type: str
        required: true
      name:
        description: The object's name.
        type: str
        required: true
      namespace:
        description: The object's namespace, where several have that kind and name.
        type: str
      merge:
        description: A JSON merge patch.
        type: raw
        required: true
  chart:
    description: A chart's name in O(repo), its C(oci://) or HTTP address, or its path on the controller.
    type: str
  repo:
    description: The address of the chart's repository.
    type: str
  version:
    description: The chart's version.
    type: str
  release:
    description: The name of the Helm release. Without it, O(name).
    type: str
  values:
    description: The chart's values, as a mapping or YAML text.
    type: raw
  username:
    description: The login at the chart's repository or registry.
    type: str
  password:
    description: The password of O(username). It is never shown.
    type: str
  ca:
    description: The CA of the chart's repository or registry, as PEM text or a path on the controller.
    type: str
  insecure:
    description: Do not verify the certificate of the chart's repository or registry.
    type: bool
    default: false
  plain_http:
    description: Reach an OCI registry without TLS.
    type: bool
    default: false
  namespace:
    description: The namespace of the release, or of objects that name none. Without it, C(default).
    type: str
  prune:
    description: V(all) also deletes Namespaces, CRDs and volume claims that the addon no longer has.
    type: str
    choices: [safe, all]
    default: safe
  wait:
    description: Wait until the addon's workloads are ready.
    type: bool
    default: true
  timeout:
    description: How long the addon may take, in seconds or as V(5m). Without it, C(slipway_wait_timeout).
    type: str
notes:
  - The variables C(slipway_env), C(slipway_ca_certificates), C(slipway_addon_runner), C(slipway_airgap_dir) and, for
    the download of Helm, C(slipway_versions), C(slipway_mirror) and C(slipway_checksums) hold as in C(site.yml).
"""

EXAMPLES = r"""
- name: Keep the team's manifests in the cluster
  become: true
  run_once: true
  slipway.k8s.addon:
    name: team
    src: manifests/
    namespace: team

- name: Install a chart
  become: true
  run_once: true
  slipway.k8s.addon:
    name: shop
    chart: shop
    repo: https://charts.example
    version: 1.4.0
    values:
      replicas: 2

- name: Remove it again
  become: true
  run_once: true
  slipway.k8s.addon:
    name: shop
    state: absent
"""

RETURN = r"""
changes:
  description: What was done, or in check mode would be.
  returned: success
  type: list
  elements: str
"""
