spec:
  revisionHistoryLimit: 3
