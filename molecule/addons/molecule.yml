# A cluster whose pod network is an addon, and then addons of every kind.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/addons/inventory.yml
