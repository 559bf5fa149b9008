# One server on Debian 12, with its older Python, systemd, haproxy and cryptography.
ansible:
  env:
    LAB_HOSTS: --servers 1 --kind debian12
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
