#!/usr/bin/python3
"""A kubelet's image credential provider, which hands out the login in its environment and notes who asked."""

import json
import os
import sys

request = json.load(sys.stdin)
with open("/run/credential-requests", "a") as requests:
    print(request["image"], file=requests)
login = {"username": os.environ["USERNAME"], "password": os.environ["PASSWORD"]}
response = {
    "apiVersion": request["apiVersion"],
    "kind": "CredentialProviderResponse",
    "cacheKeyType": "Registry",
    "auth": {request["image"].partition("/")[0]: login},
}
json.dump(response, sys.stdout)
