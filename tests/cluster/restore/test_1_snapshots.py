"""Taking snapshots: on the schedule, on a full disk, and by the playbook."""

import json
import shlex
from pathlib import Path

from cluster.harness import lab

DIRECTORY = "/srv/snapshots"
TIMER_JOB = "systemctl start slipway-snapshot.service"


def local(host):
    return lab.ssh(host, f"ls -A {DIRECTORY}").split()


def in_bucket(host):
    listing = "rclone lsf ':s3:backups/restore scenario' --s3-provider=Other"
    login = f"RCLONE_S3_ACCESS_KEY_ID={lab.LOGIN[0]} RCLONE_S3_SECRET_ACCESS_KEY={lab.LOGIN[1]}"
    return lab.ssh(host, f"{login} {listing} --s3-endpoint={lab.S3}").split()


def test_the_timer_keeps_as_many_as_asked_in_each_place():
    server = lab.hosts("server")[0]
    lab.ssh(server, f"for each in 1 2 3; do {TIMER_JOB} || exit; sleep 1; done")
    names = local(server)
    assert len(names) == 2
    assert [name for name in in_bucket(server) if name.startswith(f"etcd-snapshot-{server}-")] == [f"{names[1]}.age"]


def test_a_full_disk_keeps_the_older_ones_and_status_says_so(scenario):
    server = lab.hosts("server")[0]
    before = lab.ssh(server, f"sha256sum {DIRECTORY}/*")
    small = f"mount -t tmpfs -o size=8m none {DIRECTORY}"
    lab.ssh(server, f"cp -a {DIRECTORY} /srv/copy && {small} && mv /srv/copy/* {DIRECTORY} && rmdir /srv/copy")
    try:
        lab.ssh(server, f"cat /dev/zero >{DIRECTORY}/filler; truncate --size=-100K {DIRECTORY}/filler")
        assert not lab.succeeds(server, TIMER_JOB)
        lab.ssh(server, f"rm {DIRECTORY}/filler")
        assert len(local(server)) == 2
        assert lab.ssh(server, f"sha256sum {DIRECTORY}/*") == before
    finally:
        lab.ssh(server, f"umount {DIRECTORY}")
    run = scenario.playbook("status")
    entry = next(each for each in run.data["slipway_status"]["snapshots"] if each["host"] == server)
    assert entry["path"] == f"{DIRECTORY}/{local(server)[1]}"
    assert "No space" in entry["failure"]
    assert f"{server}: The last scheduled snapshot failed" in run.output


def test_the_playbook_sends_and_fetches_an_archive_that_age_opens(scenario, kube):
    kube.core.create_namespaced_secret("default", {"metadata": {"name": "kept"}, "stringData": {"value": "precious"}})
    run = scenario.playbook("snapshot", "-vvv", f"--extra-vars=slipway_snapshot_fetch={scenario.logs}/fetched")
    saved = run.data["slipway_saved_snapshot"]
    (scenario.logs / "saved.json").write_text(json.dumps(saved))
    server, fetched = saved["host"], Path(saved["fetched"])
    assert len(local(server)) == 3
    assert fetched.name in in_bucket(server)
    assert fetched.stat().st_mode & 0o777 == 0o600

    passphrase = scenario.inventory["all"]["vars"]["slipway_backup_passphrase"]
    public = "setpriv --reuid=65534 --regid=65534 --clear-groups grep -rlsaF -D skip -f - /etc /run /srv /tmp /var"
    shown = run.output + lab.ssh(server, "journalctl --no-pager")
    assert not [secret for secret in ("canary", lab.LOGIN[1], "PRIVATE KEY") if secret in shown]
    assert not lab.ssh(server, f"{public}; true", stdin=f"{passphrase}\n{lab.LOGIN[1]}\n")

    lab.ssh(server, "apt-get install --yes age")
    lab.python(server, f"open('/root/copy.age', 'wb').write(bytes.fromhex('{fetched.read_bytes().hex()}'))")
    decrypt = shlex.quote("age --decrypt --output /root/copy /root/copy.age")
    lab.ssh(server, f"script --quiet --return --command {decrypt} /dev/null", stdin=f"{passphrase}\n")
    assert lab.succeeds(server, f"cmp /root/copy {saved['path']}")
