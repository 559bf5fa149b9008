# The test provides the files under `made`, and the URLs.
slipway_addons:
  - name: network
    template: network.yaml.j2
    namespace: kube-system
  - name: text
    content: !unsafe |
      apiVersion: v1
      kind: Namespace
      metadata: {name: sources}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: text, namespace: sources}
      data: {value: "{{ $labels.job }}"}
  - name: mapping
    namespace: sources
    content:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: mapping}
      data: {value: "{{ inventory_hostname }}"}
  - name: directory
    namespace: sources
    src: "{{ made }}/odd"
  - name: vaulted
    namespace: sources
    src: "{{ made }}/vaulted.yaml"
  - name: template
    namespace: sources
    template: "{{ made }}/template.json.j2"
  - name: url
    namespace: sources
    url: "{{ url }}"
    checksum: sha256:{{ checksum }}
    patches:
      - {kind: ConfigMap, name: url, merge: {data: {value: patched, dropped: null}}}
  - name: local-chart
    namespace: sources
    chart: "{{ made }}/chart"
    values: {value: local}
extra_manifests:
  - "{{ made }}/From_K3s.yaml"
