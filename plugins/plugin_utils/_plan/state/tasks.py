"""The names by which roles ask for steps. A unit test compares them with the roles."""

from __future__ import annotations

from enum import Enum

from ....module_utils._base.errors import SlipwayError

# In place of a play: the step runs once for the whole cluster, on a server that the plan chooses.
ONCE = "once"


class Task(str, Enum):
    """Each has its name in the roles, and the play that a host with this step takes part in."""

    # On a server, and on an agent.
    plays: tuple[str, str]

    def __new__(cls, name: str, play: str, play_of_agents: str = "") -> Task:
        task = str.__new__(cls, name)
        task._value_, task.plays = name, (play, play_of_agents or play)
        return task

    def __str__(self) -> str:
        return str(self.value)

    @property
    def runs_once(self) -> bool:
        return self.plays[0] == ONCE

    # Every playbook that leads to the plan of site.yml.
    SELINUX = "selinux", "preflight"
    CREDENTIAL_PROVIDERS = "credential_providers", "preflight"
    PORTS = "ports", "preflight"
    DATASTORE = "datastore", "preflight"
    VIP_FREE = "vip_free", "preflight"

    # site.yml
    MEMORY_CGROUP = "memory_cgroup", "host"
    MEMORY_CGROUP_CHECK = "memory_cgroup_check", "host"
    MEND = "mend", "host"
    PROVISION = "provision", "host"
    RUNTIME = "runtime", "host"
    IMAGES = "images", "host"
    PULL = "pull", "host"
    KEYS_REQUEST = "keys_request", "server"
    KEYS_SHARE = "keys_share", ONCE
    KEYS_RECEIVE = "keys_receive", "server"
    CERTIFICATES = "certificates", "server"
    EARLY_KUBELET = "early_kubelet", "server"
    ETCD_CONFIG = "etcd_config", "server"
    ETCD_START = "etcd_start", "server"
    ETCD_WAIT = "etcd_wait", "server"
    ETCD_BOOTSTRAPPED = "etcd_bootstrapped", "server"
    ETCD_QUOTA = "etcd_quota", "server"
    ETCD_ROOM = "etcd_room", "server"
    JOIN_ANNOUNCE = "join_announce", "server"
    JOIN_CONFIG = "join_config", "server"
    JOIN_START = "join_start", "server"
    JOIN_PROMOTE = "join_promote", "server"
    CONTROL_PLANE_START = "control_plane_start", "server"
    CONTROL_PLANE_WAIT = "control_plane_wait", "server"
    RESTORE_FINISH = "restore_finish", "server"
    ADMIT = "admit", ONCE
    MARK_CONTROL_PLANE = "mark_control_plane", ONCE
    IDENTITY = "identity", "agent"
    NODE_START = "node_start", "agent"
    NODE_WAIT = "node_wait", "agent"
    MEMBER_WAIT = "member_wait", "agent"
    TRY_OUT = "try_out", "before_upgrade"
    UPGRADE_SNAPSHOT = "upgrade_snapshot", "before_upgrade"
    RESTART = "restart", "restart_servers", "restart_agents"
    UPGRADE_DRAIN = "upgrade_drain", "upgrade_servers", "upgrade_agents"
    UPGRADE = "upgrade", "upgrade_servers", "upgrade_agents"
    UPGRADE_GIVE_BACK = "upgrade_give_back", "upgrade_servers", "upgrade_agents"
    UPGRADE_RESUME = "upgrade_resume", "upgrade_servers", "upgrade_agents"
    TIDY = "tidy", "upgraded"
    RECORD = "record", "upgraded"
    RECORD_VERSIONS = "record_versions", ONCE
    OWN_NODE = "own_node", "finish"
    ETCD_SPACE_CHECK = "etcd_space_check", ONCE
    READY = "ready", ONCE
    HELM = "helm", ONCE
    ADDONS = "addons", ONCE
    USERS = "users", ONCE
    KUBECONFIG = "kubeconfig", ONCE

    # adopt.yml
    ADOPT_COPY = "adopt_copy", "adopt_copy"
    ADOPT_SNAPSHOT = "adopt_snapshot", ONCE
    TAKE_OVER = "take_over", "adopt_servers", "adopt_agents"
    ADOPT_FINISH = "adopt_finish", ONCE

    # reboot.yml
    REBOOT_RELEASE = "reboot_release", ONCE
    REBOOT_DRAIN = "reboot_drain", "reboot_servers", "reboot_agents"
    REBOOT_TASKS = "reboot_tasks", "reboot_servers", "reboot_agents"
    REBOOT = "reboot", "reboot_servers", "reboot_agents"
    REBOOT_WAIT = "reboot_wait", "reboot_servers", "reboot_agents"
    REBOOT_RESUME = "reboot_resume", "reboot_servers", "reboot_agents"

    # remove_node.yml and reset.yml
    REMOVE_DRAIN = "remove_drain", ONCE
    REMOVE_DEAD_MEMBERS = "remove_dead_members", ONCE
    LEAVE = "leave", "leave"
    STOP = "stop", "stop"
    DELETE_NODES = "delete_nodes", ONCE
    REMOVE_KUBECONFIG = "remove_kubeconfig", ONCE
    RESET = "reset", "reset"

    # snapshot.yml and restore.yml
    SNAPSHOT = "snapshot", "snapshot"
    SNAPSHOT_FETCH = "snapshot_fetch", "snapshot"
    RESTORE_FIND = "restore_find", "restore_check"
    RESTORE_VERIFY = "restore_verify", "restore_check"
    RESTORE_UNPACK = "restore_unpack", "restore"
    RESTORE_STOP = "restore_stop", "restore", "restore_agents"
    RESTORE_RESCUE = "restore_rescue", "restore"
    RESTORE_UNPACK_RESCUED = "restore_unpack_rescued", "restore"
    RESTORE_BEGIN = "restore_begin", "restore"
    RESTORE_RESUME = "restore_resume", "restore"
    RESTORE_SET_ASIDE = "restore_set_aside", "restore", "restore_agents"
    RESTORE_INSTALL = "restore_install", "restore"

    # rotate_certs.yml
    RENEW_SERVER = "renew_server", "rotate_servers"
    MINT_TOKEN = "mint_token", ONCE
    RENEW_KUBELET = "renew_kubelet", "rotate_servers", "rotate_agents"
    REVOKE_TOKEN = "revoke_token", ONCE

    # rotate.yml
    ROTATION_END = "rotation_end", "selected"
    ROTATION = "rotation", ONCE

    # status.yml and verify.yml
    STATUS_MEMBERS = "status_members", ONCE
    STATUS_SNAPSHOTS = "status_snapshots", "cluster"
    STATUS_PACKAGED = "status_packaged", ONCE
    STATUS_VOLUMES = "status_volumes", "cluster"
    STATUS_HOST = "status_host", "cluster"
    VERIFY_LINKS = "verify_links", "cluster"
    VERIFY_INSIDE = "verify_inside", ONCE
    VERIFY_OUTSIDE = "verify_outside", ONCE

    # support.yml
    SUPPORT_HOST = "support_host", "cluster"
    SUPPORT_CLUSTER = "support_cluster", ONCE
    SUPPORT_ARCHIVE = "support_archive", ONCE


def named(name: str) -> Task:
    found = {task.value: task for task in Task}
    if name not in found:
        raise SlipwayError(f"There is no step named {name!r}. Correct the task that asks for it.")
    return found[name]
