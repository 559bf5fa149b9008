galaxy_info:
  author: The Slipway authors
  description: Takes Slipway off a host, and sets a server's data aside.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
