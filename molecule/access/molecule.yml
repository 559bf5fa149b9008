# A floating address, users, and the rotation of every key under load. The second agent joins by token.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/access/inventory.yml
