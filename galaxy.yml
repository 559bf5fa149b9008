namespace: slipway
name: k8s
version: 0.3.0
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
  - bench
  - collections
  - playbooks/collections
  - inventory
  - inventory.*
  - lab
  - molecule
  - scripts
  - tests
  - Makefile
  - mkdocs.yml
  - docs/mkdocs_hooks.py
  - site
  - pyproject.toml
  - requirements-dev.txt
  # These name the installed collection, or another one, and Galaxy's lint finds neither.
  - site.yml
  - examples/awx
  - examples/import-site.yml
