# Runs that are killed during a bootstrap, a join and a rolling restart.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 0
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
