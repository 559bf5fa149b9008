galaxy_info:
  author: The Slipway authors
  description: Puts a snapshot on one server, and leaves the others ready for site.yml to join.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
