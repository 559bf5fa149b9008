galaxy_info:
  author: The Slipway authors
  description: Bootstraps or joins etcd and starts the control plane.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
