# The checks of other scenarios, with static pods and patches. One server is upgraded, and then grows to three.
ansible:
  env:
    LAB_HOSTS: --servers 1 --agents 1
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/packaged.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/install/inventory.yml
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/static_pods/inventory.yml
