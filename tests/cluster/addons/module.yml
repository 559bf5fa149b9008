- name: Use the module addon
  hosts: server
  gather_facts: false
  become: true
  vars:
    ansible_pipelining: true
    ansible_python_interpreter: /usr/bin/python3
  tasks:
    - name: Keep manifests
      slipway.k8s.addon:
        name: by-task
        namespace: sources
        content:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: by-task}, data: {value: task}}
          - {apiVersion: v1, kind: Secret, metadata: {name: by-task}, stringData: {word: "{{ word }}"}}
        state: "{{ state }}"

    - name: Keep a chart
      slipway.k8s.addon:
        name: chart-by-task
        namespace: sources
        chart: "{{ made }}/chart"
        values: {value: task}
        state: "{{ state }}"
