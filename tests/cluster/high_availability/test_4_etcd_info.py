"""The module etcd_info, on servers with a member each."""

import pytest
from cluster.harness import lab, probes

pytestmark = pytest.mark.full


def test_etcd_info_agrees_with_etcd_also_where_the_member_is_down(scenario):
    servers = lab.hosts("server")
    ids = {entry["name"]: f"{entry['ID']:x}" for entry in probes.members(servers[0]).values()}
    lab.ssh(servers[-1], "systemctl stop slipway-kube-apiserver slipway-etcd")
    try:
        found = scenario.start(
            "tests/cluster/high_availability/etcd_info.yml",
            environment={"ANSIBLE_COLLECTIONS_PATH": str(lab.ROOT / "collections")},
        ).wait()
    finally:
        lab.ssh(servers[-1], "systemctl start slipway-etcd slipway-kube-apiserver")
    probes.await_servers(*servers)

    urls = {host: f"https://{lab.address(host)}:2380" for host in servers}
    for host in servers:
        info = found.data[host]
        assert (info["kind"], info["name"], info["peer_url"], info["state"]) == ("local", host, urls[host], "existing")
        assert (info["member_id"], info["has_data"], info["live"]) == (ids[host], True, True)
        assert {member["name"]: member["id"] for member in info["members"]} == ids
        assert info["initial_cluster"] == ",".join(f"{name}={url}" for name, url in sorted(urls.items()))
    assert all(found.data[host]["kind"] == "none" for host in lab.hosts("agent"))
    assert not found.changed
