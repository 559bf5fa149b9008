"""Runs on a host: creates numbered ConfigMaps through its balancer, and records the fate of each."""

import http.client
import itertools
import json
import ssl
import sys
import time

PAUSE = 0.2


def create(connection, series, number):
    """What went wrong, or nothing."""
    body = {"metadata": {"name": f"{series}-{number}", "labels": {"series": series}}, "data": {"number": str(number)}}
    headers = {"Content-Type": "application/json"}
    try:
        connection.request("POST", "/api/v1/namespaces/default/configmaps", json.dumps(body), headers)
        response = connection.getresponse()
        answer = response.read()
    except (OSError, http.client.HTTPException) as error:
        problem = repr(error)
    else:
        # If it exists, the first try was stored and its answer lost.
        if response.status == 201 or b'"AlreadyExists"' in answer:
            return ""
        problem = f"{response.status} {answer[:200]!r}"
    connection.close()
    return problem


def connect(host, port):
    """With the files as they are now, since a rotation replaces them."""
    context = ssl.create_default_context(cafile="ca.crt")
    context.load_cert_chain("admin.pem")
    return http.client.HTTPSConnection(host, int(port), timeout=10, context=context)


def main(series, host="127.0.0.1", port=6444):
    connection = connect(host, port)
    with open("record", "w", buffering=1) as record:
        for number in itertools.count():
            if problem := create(connection, series, number):
                connection = connect(host, port)
                problem = create(connection, series, number)
            entry = {"number": number, "problem": problem, "at": time.strftime("%X"), "time": time.monotonic()}
            record.write(json.dumps(entry) + "\n")
            time.sleep(PAUSE)


if __name__ == "__main__":
    main(*sys.argv[1:])
