# No check fails here. Each leaves its fault for the report, which shows them all together.
- name: Check the SELinux options
  vars:
    preflight_call: "{{ lookup('slipway.k8s._module_call', 'selinux') }}"
  when: preflight_call.planned
  block:
    - name: Check the SELinux options
      slipway.k8s.selinux_flags:
        selinux: "{{ preflight_call.arguments.selinux | default(omit) }}"
        disable_selinux: "{{ preflight_call.arguments.disable_selinux | default(omit) }}"
      register: preflight_selinux
      failed_when: false

    - name: Note a fault in the SELinux options
      slipway.k8s._step:
        name: selinux
        failure: "{{ preflight_selinux.msg | default('') }}"

- name: Check the image credential providers
  vars:
    preflight_call: "{{ lookup('slipway.k8s._module_call', 'credential_providers') }}"
  when: preflight_call.planned
  block:
    - name: Check the image credential providers
      slipway.k8s.credential_provider_info:
        bin_dir: "{{ preflight_call.arguments.bin_dir }}"
        config: "{{ preflight_call.arguments.config }}"
        kubernetes_version: "{{ preflight_call.arguments.kubernetes_version }}"
        feature_gates: "{{ preflight_call.arguments.feature_gates }}"
      register: preflight_providers
      failed_when: false

    - name: Note a fault in the image credential providers
      slipway.k8s._step:
        name: credential_providers
        failure: "{{ preflight_providers.msg | default('') }}"

- name: Check the ports between hosts
  slipway.k8s._step:
    name: ports

- name: Check the external etcd
  slipway.k8s._step:
    name: datastore

- name: Check that the floating address is free
  slipway.k8s._step:
    name: vip_free
