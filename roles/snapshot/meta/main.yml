galaxy_info:
  author: The Slipway authors
  description: Takes a snapshot now, and publishes its places as slipway_saved_snapshot.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
