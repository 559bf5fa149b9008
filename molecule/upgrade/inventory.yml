# The lab's old release set. Its other packages are the default ones.
all:
  vars:
    slipway_packaged: [servicelb, local-storage, traefik]
    slipway_version: 1.33.4
