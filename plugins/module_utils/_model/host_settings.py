"""What the plan and a host must agree on about the host's kernel, files and pod network."""

from __future__ import annotations

MEMORY_CGROUP_WORDS = ("cgroup_memory=1", "cgroup_enable=memory")

# What the kubelet sets for itself, unless it is told to protect the kernel's defaults.
KUBELET_EXPECTS = {
    "vm.overcommit_memory": "1",
    "vm.panic_on_oom": "0",
    "kernel.panic": "10",
    "kernel.panic_on_oops": "1",
    "kernel.keys.root_maxkeys": "1000000",
    "kernel.keys.root_maxbytes": "25000000",
}

DEVICE = "slipway.vx"

WIREGUARD, WIREGUARD_DEVICE = "wireguard-native", "slipway.wg"
# On each Node, the public half.
WIREGUARD_KEY = "slipway.k8s/wireguard-key"

BRIDGE = "cni0"

# What a tunnel adds to a packet. WireGuard's leaves room for an outer IPv6 header, as `wg-quick` does.
TUNNEL_OVERHEAD = {"vxlan": 50, WIREGUARD: 80}

# The least that a link must carry for IPv6.
LEAST_IPV6_MTU = 1280

# Volumes of this name and of no type show a host's files, if it has them.
OPTIONAL_VOLUME = "host-"

# The handlers that k3s looks for, each with its program, and its type unless that program works like runc.
KNOWN_RUNTIMES = {
    "crun": ("crun", ""),
    "nvidia": ("nvidia-container-runtime", ""),
    "nvidia-experimental": ("nvidia-container-runtime-experimental", ""),
    "nvidia-cdi": ("nvidia-container-runtime.cdi", ""),
    "spin": ("containerd-shim-spin-v2", "io.containerd.spin.v2"),
    **{
        name: (f"containerd-shim-{name}-v1", f"io.containerd.{name}.v1")
        for name in ("lunatic", "slight", "wasmedge", "wasmer", "wasmtime", "wws")
    },
}
# The modules without which no node works, and that some distributions keep in a package of their own.
PACKET_FILTER_MODULES = ("br_netfilter", "nft_compat", "xt_conntrack")
