all:
  vars:
    slipway_server_config:
      flannel-backend: none
    slipway_addons:
      - name: network
        template: network.yaml.j2
        namespace: kube-system
