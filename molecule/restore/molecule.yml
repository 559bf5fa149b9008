# Snapshots, and the ways back from a bad day. The second agent joins after the snapshot.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/restore/inventory.yml
        - --limit=server,agent[0]
