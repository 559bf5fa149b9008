# From three bare hosts to a cluster that runs pods, and stays quiet afterwards.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/install/inventory.yml
