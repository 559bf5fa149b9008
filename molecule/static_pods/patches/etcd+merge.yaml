metadata:
  annotations:
    patched: by merge
