namespace: slipway
name: k8s
version: 0.2.0
readme: README.md
authors:
  - The Slipway authors
description: Highly available Kubernetes from upstream binaries, with k3s's option names and one playbook.
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, kubernetes, k3s]
dependencies: {}
repository: https://git.example/slipway/k8s
build_ignore:
  - .*
  - "*.tar.gz"
  - ansible.cfg
  - collections
  - playbooks/collections
  - inventory
  - inventory.*
  - lab
  - molecule
  - scripts
  - tests
  - Makefile
  - pyproject.toml
  - requirements-dev.txt
