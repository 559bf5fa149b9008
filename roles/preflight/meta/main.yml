galaxy_info:
  author: The Slipway authors
  description: Reads the hosts, makes the plan and reports every fault before anything changes.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
