# The real kubeadm builds a cluster, and Slipway takes it over. The checks do both, so there is no converge.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/adopt/inventory.yml
scenario:
  test_sequence: [create, verify]
