"""Objects and charts for addons, and a look at what became of them."""

import base64
import gzip
import io
import json
import subprocess
import tarfile

import yaml

from . import lab

IMAGE = "docker.io/library/busybox:latest"


def site(scenario, addons, *arguments, ok=True, **variables):
    """Lists `addons` after the scenario's own, one of which may be its pod network."""
    own = scenario.inventory["all"]["vars"].get("slipway_addons", [])
    overlay = {"all": {"slipway_addons": [*own, *addons], **variables}}
    return scenario.site("--tags=addons", *arguments, overlay=overlay, ok=ok)


def addon(name, *objects, **options):
    path = lab.OUTPUT / "manifests" / f"{name}.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"---\n{json.dumps(one, ensure_ascii=False)}\n" for one in objects))
    return {"name": name, "src": str(path), **options}


def kubectl(*words, stdin=""):
    done = subprocess.run(["kubectl", *words], input=stdin, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def get(namespace, *words):
    return json.loads(kubectl("get", f"--namespace={namespace}", *words, "--ignore-not-found", "-ojson") or "null")


def listed(namespace, *words):
    return (get(namespace, *words) or {"items": []})["items"]


def uids(namespace, kinds):
    """By Kind/name, of the objects that are not being deleted."""
    alive = [item for item in listed(namespace, kinds) if "deletionTimestamp" not in item["metadata"]]
    return {f"{item['kind']}/{item['metadata']['name']}": item["metadata"]["uid"] for item in alive}


def records():
    return listed("kube-system", "configmaps", "--selector=slipway.k8s/addon-record")


def recorded(name):
    """The text of an addon's record, and the number of ConfigMaps that hold it."""
    parts = [item for item in records() if item["data"]["name"] == name]
    joined = b"".join(base64.b64decode(part["binaryData"]["record.json.gz"]) for part in parts)
    return gzip.decompress(joined).decode(), len(parts)


def versions(*namespaces):
    """Any write to a record, or to an object of these namespaces, changes this."""
    items = [item for name in namespaces for item in listed(name, "configmaps,secrets,deployments")]
    return {item["metadata"]["uid"]: item["metadata"]["resourceVersion"] for item in (*items, *records())}


def thing(kind, name, version="v1", **body):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **body}


def config_map(name, **data):
    return thing("ConfigMap", name, data=data)


def claim(name):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    return thing("PersistentVolumeClaim", name, spec=spec)


def _pod(name, script, image=IMAGE, **extra):
    container = {"name": "main", "image": image, "imagePullPolicy": "IfNotPresent", "command": ["sh", "-c", script]}
    spec = {"containers": [container], "terminationGracePeriodSeconds": 0, **extra}
    return {"metadata": {"labels": {"app": name}}, "spec": spec}


def workload(kind, name, image=IMAGE):
    spec = {"selector": {"matchLabels": {"app": name}}, "template": _pod(name, "sleep 9999", image)}
    return thing(kind, name, "apps/v1", spec=spec)


def job(name, script):
    return thing(
        "Job", name, "batch/v1", spec={"backoffLimit": 0, "template": _pod(name, script, restartPolicy="Never")}
    )


def definition(kind, description=""):
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "description": description, "properties": {"size": {"type": "integer"}}}
    spec = {
        "group": "lab.example",
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
    }
    return thing("CustomResourceDefinition", f"{plural}.lab.example", "apiextensions.k8s.io/v1", spec=spec)


def custom(kind, name, size=1):
    return thing(kind, name, "lab.example/v1", size=size)


def chart(name, version, files):
    """An archive. Each file is text, or an object."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for path, content in {"Chart.yaml": {"apiVersion": "v2", "name": name, "version": version}, **files}.items():
            data = (content if isinstance(content, str) else yaml.safe_dump(content)).encode()
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


def packed(name, files, **options):
    """An addon that is a chart's archive on the controller."""
    path = lab.OUTPUT / "manifests" / f"{name}.tgz"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(chart(name, "1.0.0", files))
    return {"name": name, "chart": str(path), **options}
