galaxy_info:
  author: The Slipway authors
  description: Restarts what a change affects, and goes back if it does not return.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
