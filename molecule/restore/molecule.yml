# Snapshots, and the ways back from a bad day. The second agent joins after the snapshot.
ansible:
  env:
    LAB_HOSTS: --servers 3 --agents 2
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/restore/inventory.yml
        # Molecule's own playbooks get the limit too.
        - --limit=localhost,server,agent[0]
