all:
  vars:
    slipway_packaged: [servicelb, local-storage, traefik]
    slipway_hardened: true
    # DNS is an addon, so a Job applies it.
    slipway_addon_runner: job
