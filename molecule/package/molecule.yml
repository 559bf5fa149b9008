# Installed copies of the collection, and jobs as AWX runs them. The checks build the clusters, so there is no converge.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
scenario:
  test_sequence: [create, verify]
