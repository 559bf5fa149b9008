# The manual's first page, as it is printed. Its commands build the cluster, so there is no converge.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
scenario:
  test_sequence: [create, verify]
