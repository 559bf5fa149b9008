all:
  vars:
    slipway_api_vip: 192.0.2.100
    slipway_version: 1.33.4
    slipway_packaged: [servicelb, traefik]
    slipway_server_config:
      token: canary-6b1e40d7a95c38f2
