all:
  vars:
    # In upper case and with no NO_PROXY, as people write it.
    slipway_env:
      HTTP_PROXY: http://192.0.2.1:3128
      HTTPS_PROXY: http://192.0.2.1:3128
    # It wants a login, has a certificate from the lab's CA, and cuts each first download short.
    slipway_mirror: https://labuser:lab-password-7391@192.0.2.1:8443/cut
    slipway_ca_certificates: "{{ lookup('file', '/var/lib/slipway-lab/tls/ca.crt') }}"
    slipway_addons:
      - name: sleeper
        chart: sleeper
        version: 1.0.0
        repo: https://192.0.2.1:8443/files/site
        username: labuser
        password: lab-password-7391
        namespace: default
        values: {image: docker.io/library/busybox:latest}

server:
  vars:
    slipway_registries: |
      mirrors:
        "*":
          endpoint: [http://192.0.2.1:5000]
        192.0.2.1:5443:
          endpoint: [192.0.2.1:5443]
        far.example:
          endpoint: [http://203.0.113.1:5001]
      configs:
        192.0.2.1:5443:
          auth:
            username: labuser
            password: lab-password-7391

agent:
  vars:
    slipway_agent_config:
      image-credential-provider-bin-dir: /opt/providers
      image-credential-provider-config: /etc/providers.yaml
