galaxy_info:
  author: The Slipway authors
  description: Drains and reboots a host, and waits until it is a Ready node again.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
