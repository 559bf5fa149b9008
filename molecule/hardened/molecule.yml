# One server that is installed hardened, then has the profile switched off and on again.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 0
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/hardened/inventory.yml
