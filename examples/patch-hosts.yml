# Tasks for slipway_reboot_tasks, on Debian and Ubuntu. See docs/guides/operations.md.
- name: Read the package lists
  ansible.builtin.command: apt-get update # noqa: command-instead-of-module
  changed_when: false

- name: Upgrade the packages # noqa: command-instead-of-module
  ansible.builtin.command: apt-get --yes --with-new-pkgs -o Dpkg::Options::=--force-confold upgrade
  environment:
    DEBIAN_FRONTEND: noninteractive
  changed_when: true
