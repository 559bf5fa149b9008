from cluster.grow_and_replace import conftest as growing

secret_survives = growing.secret_survives
