"""What local-storage never removes, and never makes again."""

import pytest
from cluster.harness import application as app
from cluster.harness import lab
from cluster.harness.addons import get, kubectl, thing
from cluster.harness.waiting import until

pytestmark = pytest.mark.full


def release(name):
    app.delete(f"statefulset/{name}", f"persistentvolumeclaim/data-{name}-0")


def await_gone(volume):
    until("the volume to go", lambda: not get("", "persistentvolume", volume["metadata"]["name"]))


def test_a_lost_directory_is_not_made_again_and_status_names_the_claim(scenario):
    app.apply(app.stateful_set("db", "a2"))
    app.await_starts("db", 1)
    directory = app.directory_of("db")
    lab.ssh("a2", f"mv {directory} /srv/away && systemctl restart slipway-sync")
    lab.ssh("s1", "systemctl restart slipway-upkeep")
    app.delete("pod/db-0")
    app.await_event("db-0", "does not exist")
    [warning] = [text for text in scenario.playbook("status").warnings if "claim" in text]
    assert "default/data-db-0" in warning and directory in warning and "delete the claim" in warning
    assert not lab.exists("a2", directory)
    lab.ssh("a2", f"mv /srv/away {directory}")
    app.await_starts("db", 2)


def test_nothing_is_removed_through_a_link_or_a_mount():
    volume, directory = app.volume_of("db"), app.directory_of("db")
    lab.write("a2", "/srv/precious/file", "kept")
    # While the pod runs, the mount would spread to the kubelet's directory, and the pod could not end.
    app.delete("statefulset/db", "pod/db-0")
    lab.ssh("a2", f"cd {directory} && ln -s /srv/precious link && mkdir disk && mount --bind /srv/precious disk")
    release("db")
    app.await_event(volume["metadata"]["name"], "is a mount point")
    lab.ssh("a2", f"umount {directory}/disk")
    await_gone(volume)
    assert not lab.exists("a2", directory)
    assert lab.read("a2", "/srv/precious/file") == "kept"


def test_a_volume_that_names_a_foreign_directory_removes_nothing():
    name = "pvc-00000000-0000-0000-0000-000000000000"
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": ["a2"]}
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "claimRef": {"namespace": "default", "name": "gone", "uid": name[4:]},
        "local": {"path": "/srv/precious"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
        "persistentVolumeReclaimPolicy": "Delete",
    }
    volume = thing("PersistentVolume", name, spec=spec)
    notes = {"slipway.k8s/node": "a2", "pv.kubernetes.io/provisioned-by": "rancher.io/local-path"}
    volume["metadata"].update(labels={"slipway.k8s/packaged": "local-storage"}, annotations=notes)
    with app.applied(volume):
        app.await_event(name, "not a directory that this node made")
    assert lab.read("a2", "/srv/precious/file") == "kept"


def test_retain_keeps_the_data_until_the_policy_changes():
    retaining = {
        **thing("StorageClass", "kept", provisioner="rancher.io/local-path", reclaimPolicy="Retain"),
        "apiVersion": "storage.k8s.io/v1",
        "volumeBindingMode": "WaitForFirstConsumer",
    }
    with app.applied(retaining, app.stateful_set("kept", "a1", "kept")):
        app.await_starts("kept", 1)
    volume, directory = app.volume_of("kept"), app.directory_of("kept")
    name = volume["metadata"]["name"]
    release("kept")
    until("its release", lambda: get("", "persistentvolume", name)["status"]["phase"] == "Released")
    assert lab.read("a1", f"{directory}/starts") == "start\n"
    kubectl("patch", "persistentvolume", name, '--patch={"spec": {"persistentVolumeReclaimPolicy": "Delete"}}')
    await_gone(volume)
    assert not lab.exists("a1", directory)


def test_a_claim_that_cannot_be_met_gets_an_event():
    wanted = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    with app.applied(thing("PersistentVolumeClaim", "shared", spec=wanted)):
        app.await_event("shared", "ReadWriteOnce")
