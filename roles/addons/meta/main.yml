galaxy_info:
  author: The Slipway authors
  description: Waits for the nodes, applies the addons and exports a kubeconfig.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
