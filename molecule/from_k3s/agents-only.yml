# Agents whose controller knows only the server's URL.
agent:
  hosts:
    a3:
      ansible_host: 192.0.2.23
    a4:
      ansible_host: 192.0.2.24
  vars:
    ansible_user: deploy
    slipway_registries: "{{ lab.slipway_registries }}"
    slipway_config:
      server: https://192.0.2.11:6443
