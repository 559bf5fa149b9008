galaxy_info:
  author: The Slipway authors
  description: Renews the certificates of servers and kubelets on demand.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
