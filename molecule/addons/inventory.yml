all:
  vars:
    # The pod network is the addon's, so NetworkPolicy would be too.
    slipway_packaged: [servicelb, local-storage]
    slipway_server_config:
      flannel-backend: none
    slipway_addons:
      - name: network
        template: network.yaml.j2
        namespace: kube-system
