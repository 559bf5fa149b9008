# An agent whose controller knows only the floating address.
agent:
  hosts:
    a2:
      ansible_host: 192.0.2.22
  vars:
    ansible_user: root
    slipway_registries: "{{ lab.slipway_registries }}"
    slipway_config:
      server: https://192.0.2.100:6443
