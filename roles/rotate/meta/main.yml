galaxy_info:
  author: The Slipway authors
  description: Moves a rotation of the cluster's keys on by one stage.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
