# One server with a kernel of its own: cgroup v2, AppArmor, a real reboot, and then SELinux.
ansible:
  env:
    LAB_HOSTS: --servers 1 --kind vm
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/vm/inventory.yml
