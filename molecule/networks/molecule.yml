# Dual stack on a second card with a small MTU, behind ufw and firewalld, with resolver stubs and NetworkManager.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/networks/inventory.yml
