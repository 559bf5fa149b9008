galaxy_info:
  author: The Slipway authors
  description: Prepares a host with packages, verified binaries, kernel settings and containerd.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
