# From 1.33 to 1.34 with a newer etcd, containerd, runc and CNI plugins, by way of all that can go wrong.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/upgrade/inventory.yml
