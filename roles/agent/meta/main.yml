galaxy_info:
  author: The Slipway authors
  description: Joins a host as a node, with balancer, kubelet, pod network and kube-proxy.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
