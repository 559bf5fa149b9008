"""The controls of the CIS Kubernetes Benchmark 1.12 that a host can answer, and what the manual says of them.

A control's number is the benchmark's. Where it names a pod's manifest, we look at the component's unit.
"""

import json
import re

import yaml

from . import lab

PAGE = (lab.ROOT / "docs/concepts/security.md").read_text()
API, MANAGER, SCHEDULER, ETCD = "kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"
KUBELET, PROXY = "kubelet", "kube-proxy"
NO_ROTATION = "RotateKubeletServerCertificate=false"
# The page's sections.
HARDENED, BY_SETTING, BY_DESIGN = "Met when hardened", "Left to you: settings", "Not met as written"
POLICY = "Left to you: policy"
# How many controls each group of the benchmark has.
_GROUPS = {"1.1": 21, "1.2": 30, "1.3": 7, "1.4": 2, "2": 7, "3.1": 3, "3.2": 2, "4.1": 10, "4.2": 14, "4.3": 1}
_GROUPS |= {"5.1": 13, "5.2": 12, "5.3": 2, "5.4": 2, "5.5": 1, "5.6": 4}
CONTROLS = {f"{group}.{number + 1}" for group, count in _GROUPS.items() for number in range(count)}

_LOOK = r"""
import glob, json, os, subprocess, sys
data = sys.argv[1]
flags, texts, files = {}, {}, {}
for name in sys.argv[2:]:
    pid = subprocess.check_output(["systemctl", "show", "--value", "--property=MainPID", "slipway-" + name], text=True)
    flags[name] = {}
    for word in open(f"/proc/{int(pid)}/cmdline").read().split("\0")[1:-1]:
        key, _, value = word[2:].partition("=")
        flags[name].setdefault(key, []).append(value)
given = {(name, key): values[-1] for name, own in flags.items() for key, values in own.items()}
for source in (("kubelet", "config"), ("etcd", "config-file")):
    if source in given:
        texts[source[0]] = open(given[source]).read()
# Only the providers' names leave the host.
encryption = given.get(("kube-apiserver", "encryption-provider-config"))
resources = json.load(open(encryption))["resources"] if encryption else []
providers = [next(iter(entry["providers"][0])) for entry in resources if "secrets" in entry["resources"]]
patterns = ["/etc/systemd/system/slipway-*", "/etc/cni/net.d/*", "/etc/slipway/*", data + "/agent/*"]
patterns += [data + "/server/" + part for part in ("pki", "pki/*", "tls", "tls/*", "db/etcd")]
for path in (*given.values(), *(path for pattern in patterns for path in glob.glob(pattern))):
    if path.startswith("/") and os.path.exists(path):
        found = os.stat(path)
        files[path] = [found.st_mode & 0o777, found.st_uid, found.st_gid]
print(json.dumps({"flags": flags, "texts": texts, "files": files, "providers": providers}))
"""


class Host:
    """The running processes' arguments, their configuration files, and who may read what."""

    def __init__(self, name):
        self.is_server = name in lab.hosts("server")
        components = [KUBELET, PROXY, *([API, MANAGER, SCHEDULER, ETCD] if self.is_server else [])]
        found = json.loads(lab.python(name, _LOOK, lab.DATA, *components))
        self.flags, self.files, self.providers = found["flags"], found["files"], found["providers"]
        self.config = {component: yaml.safe_load(text) for component, text in found["texts"].items()}

    def flag(self, component, key, default=""):
        return self.flags[component].get(key, [default])[-1]

    def has(self, component, *keys):
        return all(self.flag(component, key) for key in keys)

    def items(self, component, key):
        return {item for value in self.flags[component].get(key, ()) for item in value.split(",")}

    def kubelet(self, key, path, default=""):
        """As the text of a flag, which wins over the file."""
        value = self.config[KUBELET]
        for step in path.split("."):
            value = value.get(step, {})
        written = ",".join(value) if isinstance(value, list) else str(value).lower()
        return self.flag(KUBELET, key, default if value == {} else written)

    def etcd(self, side, key):
        return self.config[ETCD][f"{side}-transport-security"].get(key)

    def matching(self, pattern):
        return [path for path in self.files if re.fullmatch(pattern, path)]

    def within(self, mode, *paths):
        assert paths
        return not any(self.files[path][0] & ~mode for path in paths)

    def roots(self, *paths):
        assert paths
        return all(self.files[path][1:] == [0, 0] for path in paths)


def _unit(component):
    return f"/etc/systemd/system/slipway-{component}.service"


def _strong(ciphers):
    return bool(ciphers) and all(re.match(r"TLS_(ECDHE_\w+_WITH_)?(AES_\d+_GCM|CHACHA20)", name) for name in ciphers)


def _guarded(host, first, second, mode, *paths):
    """Two controls on the same files: their mode, and that root owns them."""
    return {first: host.within(mode, *paths), second: host.roots(*paths)}


def _server_files(host):
    keys, etcd = f"{lab.DATA}/server/(pki|tls)", host.config[ETCD]["data-dir"]
    return {
        **_guarded(host, "1.1.1", "1.1.2", 0o600, _unit(API)),
        **_guarded(host, "1.1.3", "1.1.4", 0o600, _unit(MANAGER)),
        **_guarded(host, "1.1.5", "1.1.6", 0o600, _unit(SCHEDULER)),
        **_guarded(host, "1.1.7", "1.1.8", 0o600, _unit(ETCD)),
        **_guarded(host, "1.1.9", "1.1.10", 0o600, *host.matching("/etc/cni/net.d/.*")),
        "1.1.11": host.within(0o700, etcd),
        "1.1.12": 0 not in host.files[etcd][1:],
        **_guarded(host, "1.1.13", "1.1.14", 0o600, "/etc/slipway/admin.kubeconfig"),
        **_guarded(host, "1.1.15", "1.1.16", 0o600, host.flag(SCHEDULER, "kubeconfig")),
        **_guarded(host, "1.1.17", "1.1.18", 0o600, host.flag(MANAGER, "kubeconfig")),
        "1.1.19": host.roots(*host.matching(f"{keys}(/.*)?")),
        "1.1.20": host.within(0o644, *host.matching(rf"{keys}/.*\.crt")),
        "1.1.21": host.within(0o600, *host.matching(rf"{keys}/.*\.key")),
    }


def _api_server(host):
    modes = host.items(API, "authorization-mode")
    enabled, disabled = (host.items(API, f"{state}-admission-plugins") for state in ("enable", "disable"))
    return {
        "1.2.1": host.flag(API, "anonymous-auth") == "false",
        "1.2.2": not host.has(API, "token-auth-file"),
        "1.2.3": "DenyServiceExternalIPs" in enabled,
        "1.2.4": host.has(API, "kubelet-client-certificate", "kubelet-client-key"),
        "1.2.5": host.has(API, "kubelet-certificate-authority"),
        "1.2.6": bool(modes) and "AlwaysAllow" not in modes,
        "1.2.7": "Node" in modes,
        "1.2.8": "RBAC" in modes,
        "1.2.9": "EventRateLimit" in enabled,
        "1.2.10": "AlwaysAdmit" not in enabled,
        "1.2.11": "AlwaysPullImages" in enabled,
        "1.2.12": "ServiceAccount" not in disabled,
        "1.2.13": "NamespaceLifecycle" not in disabled,
        "1.2.14": "NodeRestriction" in enabled,
        "1.2.15": host.flag(API, "profiling") == "false",
        "1.2.16": host.has(API, "audit-log-path"),
        "1.2.17": int(host.flag(API, "audit-log-maxage", 0)) >= 30,
        "1.2.18": int(host.flag(API, "audit-log-maxbackup", 0)) >= 10,
        "1.2.19": int(host.flag(API, "audit-log-maxsize", 0)) >= 100,
        "1.2.21": host.flag(API, "service-account-lookup", "true") == "true",
        "1.2.22": host.has(API, "service-account-key-file"),
        "1.2.23": host.has(API, "etcd-certfile", "etcd-keyfile"),
        "1.2.24": host.has(API, "tls-cert-file", "tls-private-key-file"),
        "1.2.25": host.has(API, "client-ca-file"),
        "1.2.26": host.has(API, "etcd-cafile"),
        "1.2.27": host.has(API, "encryption-provider-config"),
        "1.2.28": host.providers in (["aescbc"], ["secretbox"], ["kms"]),
        "1.2.29": _strong(host.items(API, "tls-cipher-suites")),
        "1.2.30": host.flag(API, "service-account-extend-token-expiration") == "false",
        "3.2.1": host.has(API, "audit-policy-file"),
    }


def _controllers(host):
    return {
        "1.3.1": host.has(MANAGER, "terminated-pod-gc-threshold"),
        "1.3.2": host.flag(MANAGER, "profiling") == "false",
        "1.3.3": host.flag(MANAGER, "use-service-account-credentials") == "true",
        "1.3.4": host.has(MANAGER, "service-account-private-key-file"),
        "1.3.5": host.has(MANAGER, "root-ca-file"),
        "1.3.6": NO_ROTATION not in host.items(MANAGER, "feature-gates"),
        "1.3.7": host.flag(MANAGER, "bind-address") == "127.0.0.1",
        "1.4.1": host.flag(SCHEDULER, "profiling") == "false",
        "1.4.2": host.flag(SCHEDULER, "bind-address") == "127.0.0.1",
    }


def _etcd(host):
    return {
        "2.1": bool(host.etcd("client", "cert-file") and host.etcd("client", "key-file")),
        "2.2": host.etcd("client", "client-cert-auth") is True,
        "2.3": not host.etcd("client", "auto-tls"),
        "2.4": bool(host.etcd("peer", "cert-file") and host.etcd("peer", "key-file")),
        "2.5": host.etcd("peer", "client-cert-auth") is True,
        "2.6": not host.etcd("peer", "auto-tls"),
        "2.7": host.etcd("client", "trusted-ca-file") not in (None, "", host.flag(API, "client-ca-file")),
    }


def _node(host):
    authority = host.flag(KUBELET, "client-ca-file", host.config[KUBELET]["authentication"]["x509"]["clientCAFile"])
    ciphers = host.kubelet("tls-cipher-suites", "tlsCipherSuites")
    return {
        **_guarded(host, "4.1.1", "4.1.2", 0o600, _unit(KUBELET)),
        **_guarded(host, "4.1.3", "4.1.4", 0o600, host.flag(PROXY, "kubeconfig")),
        **_guarded(host, "4.1.5", "4.1.6", 0o600, host.flag(KUBELET, "kubeconfig")),
        **_guarded(host, "4.1.7", "4.1.8", 0o644, authority),
        **_guarded(host, "4.1.9", "4.1.10", 0o600, host.flag(KUBELET, "config")),
        "4.2.1": host.kubelet("anonymous-auth", "authentication.anonymous.enabled") == "false",
        "4.2.2": host.kubelet("authorization-mode", "authorization.mode", "AlwaysAllow").lower() != "alwaysallow",
        "4.2.3": bool(authority),
        "4.2.4": host.kubelet("read-only-port", "readOnlyPort", "0") == "0",
        "4.2.5": host.kubelet("streaming-connection-idle-timeout", "streamingConnectionIdleTimeout") not in ("0", "0s"),
        "4.2.6": host.kubelet("make-iptables-util-chains", "makeIPTablesUtilChains", "true") == "true",
        "4.2.7": not host.has(KUBELET, "hostname-override"),
        "4.2.8": int(host.kubelet("event-qps", "eventRecordQPS", "50")) >= 0,
        "4.2.9": bool(host.kubelet("tls-cert-file", "tlsCertFile")),
        "4.2.10": host.kubelet("rotate-certificates", "rotateCertificates") == "true",
        "4.2.11": host.kubelet("rotate-server-certificates", "serverTLSBootstrap") == "true"
        and NO_ROTATION not in host.items(KUBELET, "feature-gates"),
        "4.2.12": _strong(ciphers.split(",")),
        "4.2.13": int(host.kubelet("pod-max-pids", "podPidsLimit", "-1")) > 0,
        "4.2.14": host.kubelet("seccomp-default", "seccompDefault") == "true",
        "4.3.1": host.flag(PROXY, "metrics-bind-address", "127.0.0.1").startswith("127.0.0.1"),
    }


def _of_host(name):
    host = Host(name)
    parts = (_server_files, _api_server, _controllers, _etcd, _node) if host.is_server else (_node,)
    return {number: passed for part in parts for number, passed in part(host).items()}


def results():
    """Whether each control passes on all the hosts that it is for."""
    found = lab.each(_of_host).values()
    return {number: all(own.get(number, True) for own in found) for own in found for number in own}


def failing():
    return {number for number, passed in results().items() if not passed}


def section(heading):
    return re.search(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", PAGE, re.MULTILINE | re.DOTALL)[1]


def listed(*headings):
    """The numbers in the first column of these sections' tables. `5.1.1 to 5.1.3` is three."""
    numbers = set()
    for cell in re.findall(r"^\| (\d[^|]*) \|", "".join(map(section, headings)), re.MULTILINE):
        for stem, first, last in re.findall(r"([\d.]+)\.(\d+)(?: to \1\.(\d+))?", cell):
            numbers.update(f"{stem}.{number}" for number in range(int(first), int(last or first) + 1))
    return numbers
