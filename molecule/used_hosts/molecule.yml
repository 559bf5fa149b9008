# Hosts that had a life before: Docker, a firewall, leftovers, a floating address. The inventory uses facts.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/used_hosts/inventory.yml
