# Emulated processors are many times slower than real ones.
all:
  vars:
    ansible_timeout: 120
    slipway_wait_timeout: 900
    slipway_server_config:
      # Only this host has a kernel that can run the device.
      flannel-backend: wireguard-native
      # A lone server that loses a lease to a slow moment only gets slower.
      kube-controller-manager-arg: [leader-elect=false]
      kube-scheduler-arg: [leader-elect=false]
