galaxy_info:
  author: The Slipway authors
  description: Shows nodes, etcd members, certificates and snapshots, and publishes them as slipway_status.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
