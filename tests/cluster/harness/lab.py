"""The lab's commands, and what can be seen on its hosts."""

import contextlib
import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import yaml

from lab import ssh as lab_ssh
from lab.layout import Host

from .waiting import until

ROOT = Path(__file__).resolve().parents[3]
OUTPUT = ROOT / ".lab"
KUBECONFIG = OUTPUT / "kubeconfig"
WITHOUT_IMAGES = ROOT / "molecule/shared/packaged.yml"
STATE = Path("/var/lib/slipway-lab")
NETWORK = STATE / "inside.net"
CA = STATE / "tls/ca.crt"
LOGIN = ("labuser", "lab-password-7391")
GATEWAY = "192.0.2.1"
MIRROR = f"http://{GATEWAY}:8080"
CUT_MIRROR = f"{MIRROR}/cut"
PRIVATE_MIRROR = f"https://{GATEWAY}:8443"
REGISTRY = f"{GATEWAY}:5000"
PRIVATE_REGISTRY = f"{GATEWAY}:5443"
PROXY = f"http://{GATEWAY}:3128"
S3 = f"http://{GATEWAY}:8333"
BUCKET = "backups"
DATA = "/var/lib/slipway"

# A command that may have to download what it serves.
_BUILD_SECONDS = 1200

# These change by themselves, or at each login.
_RESTLESS = (
    "/var/log",
    "/var/tmp",
    "/var/lib/systemd",
    "/var/lib/sudo",
    "/var/lib/wtmpdb",
    "*/.ansible",
    "*/__pycache__",
)


def entered():
    with contextlib.suppress(OSError):
        return NETWORK.samefile("/proc/self/ns/net")
    return False


def command(*words, stdin="", check=True, timeout=300):
    argv = [ROOT / "lab/lab", *words]
    if words[0] == "ssh" and entered():
        # What lab/lab would run. Its own start takes longer than most calls, and a scenario makes hundreds.
        argv = lab_ssh.command(Host(words[1]), *words[2:])
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, errors="replace", timeout=timeout)
    assert done.returncode == 0 or not check, f"lab {shlex.join(words)}:\n{done.stdout}{done.stderr}"
    return done


def hosts(group=None):
    groups = yaml.safe_load((OUTPUT / "inventory.yml").read_text())["all"]["children"]
    return [host for name, members in groups.items() if group in (None, name) for host in members["hosts"]]


def address(host, network="192.0.2"):
    return f"{network}.{int(host[1:]) + (10 if host[0] == 's' else 20)}"


def second_address(host):
    return address(host, "203.0.113")


def add_blank(*names):
    for action, chosen in (("wipe", set(names) & set(hosts())), ("add", set(names) - set(hosts()))):
        if chosen:
            command(action, *sorted(chosen))


@contextlib.contextmanager
def powered_off(*names):
    command("stop", *names)
    try:
        yield
    finally:
        command("start", *names)


def versions(name):
    """The inventory variables of the default, old, new or broken releases, which the mirror serves from now on."""
    return json.loads(command("versions", name, timeout=_BUILD_SECONDS).stdout)


def publish(path, content):
    """Puts bytes on the mirror, and returns their URL."""
    file = STATE / "files" / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return f"{MIRROR}/files/{quote(str(path))}"


def log(service):
    return command("log", service).stdout


def start_services(*names):
    command("service", "start", *names, timeout=_BUILD_SECONDS)


@contextlib.contextmanager
def switched_off(*services):
    command("service", "stop", *services)
    try:
        yield
    finally:
        start_services(*services)


def offline():
    """For a while, no release, image or package can be had."""
    return switched_off("mirror", "registry", "apt")


def each(look, names=None):
    names = list(names or hosts())
    with ThreadPoolExecutor(len(names)) as pool:
        return dict(zip(names, pool.map(look, names)))


def ssh(host, script, stdin=""):
    return command("ssh", host, script, stdin=stdin).stdout


def succeeds(host, script):
    done = command("ssh", host, script, check=False)
    assert done.returncode != 255, f"{host} cannot be reached: {done.stderr}"
    return done.returncode == 0


def python(host, source, *arguments):
    return ssh(host, shlex.join(["python3", "-", *arguments]), stdin=source)


def exists(host, path):
    return succeeds(host, f"test -e {path}")


def read(host, path):
    return ssh(host, f"cat {path}")


def write(host, path, text, mode="644"):
    ssh(host, f"install -D -m {mode} /dev/null {path} && cat >{path}", stdin=text)


def set_hostname(host, name):
    python(host, "import socket, sys; socket.sethostname(sys.argv[1])", name)
    write(host, "/etc/hostname", f"{name}\n")


def boot_id(host):
    return read(host, "/proc/sys/kernel/random/boot_id").strip()


def files(host, roots="/etc /opt /root /srv /usr /var"):
    """Every path, with its mode and, for files, size and time."""
    pruned = " -o ".join(f"-path '{path}'" for path in _RESTLESS)
    listing = f"find {roots} \\( {pruned} \\) -prune -o -type d -printf '%p %m\\n' -o -printf '%p %m %s %T@\\n'"
    return set(ssh(host, listing).splitlines())


def units(host, field):
    """One property of each of Slipway's services, by component."""
    shown = ssh(host, f"systemctl show --property=Id,{field} 'slipway-*.service'")
    blocks = [dict(line.split("=", 1) for line in block.splitlines()) for block in shown.split("\n\n") if block.strip()]
    return {block["Id"].removeprefix("slipway-").removesuffix(".service"): block[field] for block in blocks}


def running(host):
    return {name: int(pid) for name, pid in units(host, "MainPID").items() if pid != "0"}


def pids(names=None):
    return {(host, name): pid for host, found in each(running, names).items() for name, pid in found.items()}


def restarted(before):
    """The (host, component) pairs whose process is not the one in `before`."""
    assert before
    now = pids({host for host, _ in before})
    return {key for key in {*before, *now} if before.get(key) != now.get(key)}


def argv(host, component):
    """Of the program itself, also where its unit only stands for a static pod."""
    in_pod = f"$(grep -lzs ^SLIPWAY_POD={component}/ /proc/[0-9]*/environ | cut -d/ -f3)"
    main = f"$(systemctl show --value --property=MainPID slipway-{component})"
    return ssh(host, f"pid={in_pod}; cat /proc/${{pid:-{main}}}/cmdline").split("\0")[:-1]


def version(host, component):
    """The release that a component runs from: the directory of its binary, or the tag of its image."""
    program = argv(host, component)[0]
    if "/" in program:
        return program.split("/")[-2]
    image = json.loads(read(host, f"/run/slipway/pods/{component}.json"))["spec"]["containers"][0]["image"]
    return image.rpartition(":")[2].removeprefix("v").removesuffix("-0")


def flag(host, component, name):
    return [word.partition("=")[2] for word in argv(host, component) if word.startswith(f"--{name}=")]


@contextlib.contextmanager
def busy_port(host, port):
    ssh(host, f"systemd-run --collect --unit=squatter --working-directory=/media python3 -m http.server {port}")
    try:
        until(f"a listener on {port}", lambda: succeeds(host, f"grep -qi ':{port:04X} 0*:0000 0A' /proc/net/tcp*"))
        yield
    finally:
        ssh(host, "systemctl stop squatter")
