# A cluster that grows, loses hosts and is reset, by edits to its inventory.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
