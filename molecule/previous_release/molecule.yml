# Today's code takes over what 0.2.0 made. The checks build the cluster with that release, so there is no converge.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/previous_release/inventory.yml
scenario:
  test_sequence: [create, verify]
