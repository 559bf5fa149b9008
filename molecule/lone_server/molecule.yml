# One server behind a jump host, with a login that is not root.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 0 --jump
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory-jump.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/lone_server/inventory.yml
