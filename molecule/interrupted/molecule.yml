# Runs that are killed during a founding, a join and a roll.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 0
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
