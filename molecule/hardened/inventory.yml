all:
  vars:
    slipway_hardened: true
    # DNS is an addon, so a Job applies it.
    slipway_addon_runner: job
