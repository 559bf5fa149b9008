galaxy_info:
  author: The Slipway authors
  description: Takes a host over from kubeadm, with its pods running.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
dependencies: []
