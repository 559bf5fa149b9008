# Shared by all scenarios. Start them with scripts/scenario, which enters the lab's network.
prerun: false
dependency:
  name: galaxy
  enabled: false
ansible:
  env:
    # Ansible's default, in place of molecule's 50.
    ANSIBLE_FORKS: "5"
    ANSIBLE_DISPLAY_SKIPPED_HOSTS: "false"
    ANSIBLE_CALLBACK_RESULT_FORMAT: yaml
    # The record of the converge, which the checks read.
    ANSIBLE_CALLBACK_PLUGINS: ${MOLECULE_PROJECT_DIRECTORY}/tests/cluster/harness/callbacks
    ANSIBLE_SSH_EXECUTABLE: ${MOLECULE_PROJECT_DIRECTORY}/tests/cluster/harness/count-ssh
    ANSIBLE_SSH_TRANSFER_METHOD: piped
    ANSIBLE_LOG_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.lab/logs/${MOLECULE_SCENARIO_NAME}/converge.log
    SLIPWAY_EVENTS: ${MOLECULE_PROJECT_DIRECTORY}/.lab/logs/${MOLECULE_SCENARIO_NAME}/converge.events
  playbooks:
    create: ${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/create.yml
    prepare: ${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/prepare.yml
    converge: ${MOLECULE_PROJECT_DIRECTORY}/site.yml
    verify: ${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/verify.yml
    destroy: ${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/destroy.yml
    cleanup: ${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/cleanup.yml
scenario:
  # Without destroy, as scripts/scenario takes the lab down. After a failure molecule still runs cleanup and destroy.
  test_sequence: [create, prepare, converge, verify]
  converge_sequence: [create, prepare, converge]
