# An etcd and a cloud controller that the user supplies. The first checks take the second agent out of the inventory to
# run that etcd, and keep the second server for later.
ansible:
  env:
    LAB_HOSTS: --servers 2 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/outside_services/inventory.yml
