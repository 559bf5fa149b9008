galaxy_info:
  author: The Slipway authors
  description: Takes hosts out of the cluster, dead or alive.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
