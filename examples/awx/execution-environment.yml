# An image for Slipway's jobs, with an ansible-core that it supports. The project brings the collection.
#
#   ansible-builder build --file examples/awx/execution-environment.yml --tag registry.example/slipway-ee:1
version: 3

images:
  base_image:
    name: quay.io/centos/centos:stream9

dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core==2.19.*
  ansible_runner:
    package_pip: ansible-runner==2.4.*
  python:
    # For the module cluster_info.
    - kubernetes
  system:
    - openssh-clients [platform:rpm]
    # For logins with a password.
    - sshpass [platform:rpm]
