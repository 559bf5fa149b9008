# An ordinary application on a cluster whose inventory has nothing but hosts.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
