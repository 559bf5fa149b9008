# An inventory written for k3s-ansible. The install is as verbose as can be, for the search for secrets.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/from_k3s/connection.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/from_k3s/inventory.yml
        - --diff
        - -vvv
