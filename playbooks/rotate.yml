# Replaces the key that slipway_rotate names, in up to four stages. Needs slipway_confirm.
# One server takes each stage first. site.yml then brings it to the others, and restarts what reads the key.
- name: Begin or resume
  ansible.builtin.import_playbook: _rotate_stage.yml
  vars:
    rotate_operation: rotate

- name: Bring this stage to every host
  ansible.builtin.import_playbook: site.yml
  when: rotate_goes_on

- name: Move on
  ansible.builtin.import_playbook: _rotate_stage.yml
  vars:
    rotate_operation: _rotate_on
  when: rotate_goes_on

- name: Bring this stage to every host
  ansible.builtin.import_playbook: site.yml
  when: rotate_goes_on

- name: Move on
  ansible.builtin.import_playbook: _rotate_stage.yml
  vars:
    rotate_operation: _rotate_on
  when: rotate_goes_on

- name: Bring this stage to every host
  ansible.builtin.import_playbook: site.yml
  when: rotate_goes_on

- name: Move on
  ansible.builtin.import_playbook: _rotate_stage.yml
  vars:
    rotate_operation: _rotate_on
  when: rotate_goes_on

- name: Bring this stage to every host
  ansible.builtin.import_playbook: site.yml
  when: rotate_goes_on

- name: Move on
  ansible.builtin.import_playbook: _rotate_stage.yml
  vars:
    rotate_operation: _rotate_on
  when: rotate_goes_on
