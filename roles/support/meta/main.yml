galaxy_info:
  author: The Slipway authors
  description: Gathers logs, units, routes, rules and events into one archive.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
