all:
  vars:
    slipway_config:
      kubelet-arg:
        - eviction-hard=memory.available<250Mi,nodefs.available<7%,imagefs.available<5%
    slipway_server_config:
      tls-san: [api.example]
      kube-apiserver-arg:
        - service-account-issuer=https://new.example
        - service-account-issuer=https://old.example
        - enable-admission-plugins+=AlwaysPullImages
        # This flag takes any text, so it can carry what a shell or systemd would expand.
        - "requestheader-extra-headers-prefix+=$corp%i:"
        - requestheader-extra-headers-prefix+=${HOME} 'a' \n;*
