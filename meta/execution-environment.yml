# What ansible-builder adds to an image that holds this collection. Only the module cluster_info needs it.
version: 1
dependencies:
  python: meta/ee-requirements.txt
