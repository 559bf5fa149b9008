all:
  vars:
    slipway_certificate_lifetime: 2m
