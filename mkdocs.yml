site_name: Slipway
site_description: Highly available Kubernetes from upstream binaries, with k3s's option names and one playbook.
strict: true
theme:
  name: mkdocs
  # It would come from another site, and the manual must also work without a network.
  highlightjs: false
plugins: [search]
hooks: [docs/mkdocs_hooks.py]
exclude_docs: |
  mkdocs_hooks.py
  __pycache__/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: README.md
  - getting-started.md
  - Guides:
      - Build a cluster:
          - guides/high-availability.md
          - guides/floating-address.md
          - guides/adoption.md
          - guides/coming-from-k3s.md
          - guides/air-gap.md
          - guides/token-join.md
          - guides/large-clusters.md
      - Run applications:
          - guides/ingress.md
          - guides/load-balancer.md
          - guides/storage.md
          - guides/network-policy.md
          - guides/addons.md
          - guides/dns.md
          - guides/runtimes.md
      - Operate it:
          - guides/operations.md
          - guides/users.md
          - guides/backup.md
          - guides/upgrades.md
          - guides/certificates.md
          - guides/rotation.md
          - guides/monitoring.md
          - guides/etcd-space.md
          - guides/diagnosis.md
          - guides/troubleshooting.md
      - Fit it to your site:
          - guides/networks.md
          - guides/registries-and-proxies.md
          - guides/other-software.md
          - guides/executors.md
          - guides/patches.md
          - guides/external-etcd.md
          - guides/cloud-controller.md
          - guides/collection.md
          - guides/awx.md
  - Concepts:
      - concepts/how-it-works.md
      - concepts/packaged.md
      - concepts/failed-changes.md
      - concepts/lost-files.md
      - concepts/security.md
  - Reference:
      - reference/options.md
      - reference/hosts.md
      - reference/versions.md
      - reference/distributions.md
      - reference/catalogue.md
      - reference/modules.md
  - Development:
      - development/contributing.md
      - development/architecture.md
      - Internals:
          - development/hosts.md
          - development/control-plane.md
          - development/credentials.md
          - development/networking.md
          - development/addons.md
          - development/recovery.md
          - development/snapshots.md
      - development/testing.md
      - development/lab.md
      - development/evidence.md
      - development/speed.md
