maxPods: 77
