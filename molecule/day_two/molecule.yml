# Faults and what names them, the support archive, monitoring and patching.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/examples/monitoring/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/day_two/inventory.yml
