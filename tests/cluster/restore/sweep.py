"""Finds Slipway's files by walking a host, damages them, and judges whether they are whole again."""

import fnmatch
import json
from dataclasses import dataclass

from cluster.harness import lab

ETCD = f"{lab.DATA}/server/db/etcd"
PKI = "/var/lib/kubelet/pki"

_WALK = f"""
find {lab.DATA} /opt/slipway /opt/cni/bin /etc/slipway /run/slipway/running {PKI} /root/.kube/config \
    \\( -path {lab.DATA}/agent/containerd -o -name '*-old-*' -o -name snapshots \\) -prune -o ! -type d -print
find /etc /usr/local ! -type d \\( -name '*slipway*' -o -lname '*slipway*' \\)
"""

# Nothing reads these again: the record of a finished bootstrap, a revoked token, and space that etcd keeps ready.
SPENT = (f"{lab.DATA}/server/pki/founding.json", f"{lab.DATA}/agent/join-token", f"{ETCD}/member/wal/*.tmp")
# Without one of these, the server joins etcd anew and gets other files.
ETCD_DATA = (f"{ETCD}/member/snap/db", f"{ETCD}/member/snap/*.snap", f"{ETCD}/member/wal/*.wal")
# These come back with other content: a new key, another time or another process.
RENEWED = (
    *ETCD_DATA,
    f"{ETCD}/config",
    f"{ETCD}/member.json",
    f"{lab.DATA}/components/etcd/good.json",
    f"{lab.DATA}/server/formed",
    f"{lab.DATA}/server/tls/*.crt",
    f"{lab.DATA}/server/tls/*.key",
    f"{lab.DATA}/stamps/*",
    f"{PKI}/*",
    "/etc/slipway/admin.kubeconfig",
    "/root/.kube/config",
    "/run/slipway/running/*",
)

_DESCRIBE = """
import hashlib, json, os, sys
def describe(path):
    if not os.path.exists(path):
        return None
    with open(path, "rb") as stream:
        content = stream.read()
    link = os.readlink(path) if os.path.islink(path) else ""
    return [link, os.stat(path).st_mode, hashlib.sha256(content).hexdigest(), content.endswith(b"\\n")]
print(json.dumps({path: describe(path) for path in sys.argv[1:]}))
"""

_DAMAGE = """
import errno, os, shutil, sys
for path in sys.argv[2:]:
    if sys.argv[1] == "remove":
        os.unlink(path)
        continue
    with open(path, "rb") as stream:
        # Zeros at the end are space that etcd has not used yet.
        size = len(stream.read().rstrip(b"\\0")) // 2 if sys.argv[1] == "halve" else 0
    try:
        os.truncate(path, size)
    except OSError as error:
        # The kernel lets nobody write to a program that is running.
        assert error.errno == errno.ETXTBSY, error
        os.truncate(shutil.copy(path, path + ".cut"), size)
        os.replace(path + ".cut", path)
"""


@dataclass(frozen=True)
class Seen:
    link: str
    mode: int
    sha256: str
    ends_a_line: bool


def matches(path, *patterns):
    return any(fnmatch.fnmatchcase(path, pattern) for pattern in patterns)


def walk(host):
    """The kubelet's dated files count under the name of the link to them, as it reads no others."""
    found = lab.ssh(host, f"({_WALK}) 2>/dev/null; true").splitlines()
    return sorted({path for path in found if not matches(path, f"{PKI}/kubelet-*-2*.pem")})


def describe(host, paths):
    found = json.loads(lab.python(host, _DESCRIBE, *paths))
    return {path: seen and Seen(*seen) for path, seen in found.items()}


def damage(host, how, paths):
    """`how` is `remove`, `halve` or `empty`."""
    lab.python(host, _DAMAGE, how, *paths)


def groups(paths):
    """Sets that one run can mend together, without the repair of one file standing in for that of another."""
    stamps = [path for path in paths if matches(path, f"{lab.DATA}/stamps/*")]
    data = [[path] for path in paths if matches(path, *ETCD_DATA)]
    rest = [path for path in paths if path not in stamps and [path] not in data]
    # Neighbours, such as a certificate and its key or a file and its copy, go into different sets.
    return [rest[::2], rest[1::2], stamps + (data[0] if data else []), *data[1:]]


def unmended(host, before):
    """`before` describes the damaged files as they were."""
    now, present = describe(host, before), walk(host)

    def mended(path):
        if matches(path, *SPENT):
            return True
        if matches(path, *ETCD_DATA):
            return any(matches(other, ETCD_DATA[-1]) for other in present)
        if matches(path, *RENEWED):
            return now[path] and now[path].ends_a_line and now[path].mode == before[path].mode
        return now[path] == before[path]

    return [path for path in before if not mended(path)]
