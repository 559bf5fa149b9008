# For the scenarios in which every run must be free of warnings: the lab has no image of metrics-server.
all:
  vars:
    slipway_packaged: [servicelb, local-storage, network-policy]
