galaxy_info:
  author: The Slipway authors
  description: Proves that pods, DNS and Services work.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
