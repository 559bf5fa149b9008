# Three servers that stay up through changes, power cuts and reboots.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --forks=1
