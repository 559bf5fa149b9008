"""The lab's commands, and what can be seen on its hosts."""

import contextlib
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from .waiting import until

ROOT = Path(__file__).resolve().parents[3]
OUTPUT = ROOT / ".lab"
KUBECONFIG = OUTPUT / "kubeconfig"
NETWORK = Path("/var/lib/slipway-lab/inside.net")
MIRROR = "http://192.0.2.1:8080"
DATA = "/var/lib/slipway"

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


def command(*words, stdin="", check=True):
    done = subprocess.run(
        [ROOT / "lab/lab", *words], input=stdin, capture_output=True, text=True, errors="replace", timeout=300
    )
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
    pid = f"$(systemctl show --value --property=MainPID slipway-{component})"
    return read(host, f"/proc/{pid}/cmdline").split("\0")[:-1]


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
