all:
  vars:
    ansible_become: true
    user_kubectl: true
    slipway_server_config:
      kube-apiserver-arg:
        # The API server starts without its issuer.
        - oidc-issuer-url=https://127.0.0.1:8443
        - oidc-client-id=lab
        - "oidc-username-prefix=$corp%i:"
