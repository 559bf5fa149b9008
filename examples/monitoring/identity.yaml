# An identity that can read metrics and nothing else.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: prometheus
      namespace: kube-system
  - apiVersion: v1
    kind: Secret
    type: kubernetes.io/service-account-token
    metadata:
      name: prometheus-token
      namespace: kube-system
      annotations:
        kubernetes.io/service-account.name: prometheus
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: read-metrics
    rules:
      - nonResourceURLs: [/metrics]
        verbs: [get]
      - apiGroups: [""]
        resources: [nodes/metrics]
        verbs: [get]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: prometheus-read-metrics
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: read-metrics
    subjects:
      - kind: ServiceAccount
        name: prometheus
        namespace: kube-system
