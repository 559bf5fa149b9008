"""dnf and zypper, against packages that are made here. The host only says that it is of their family."""

import pytest
from cluster.harness import lab
from cluster.used_hosts import past

SPEC = """\
Name: {name}
Version: 1
Release: 1
Summary: Stands in for the package with ip
License: GPL-3.0-or-later
BuildArch: noarch
AutoReqProv: no
%description
It links to the program that the test has hidden.
%install
mkdir -p %{{buildroot}}/usr/local/sbin
ln -s /opt/ip %{{buildroot}}/usr/local/sbin/ip
%files
/usr/local/sbin/ip
"""
SOURCE = "[made]\nname=made\nbaseurl=file:///srv/rpms\nenabled=1\ngpgcheck=0\n"


def test_the_host_gets_both_package_managers_and_a_source():
    lab.ssh("a1", f"{past.INSTALL} dnf zypper rpm createrepo-c && mkdir -p /srv/rpms")
    for name in ("iproute", "iproute2"):
        lab.write("a1", "/tmp/made.spec", SPEC.format(name=name))
        lab.ssh("a1", "rpmbuild -bb --define '_rpmdir /srv/rpms' /tmp/made.spec")
    lab.ssh("a1", "createrepo_c /srv/rpms")
    lab.write("a1", "/etc/yum.repos.d/made.repo", SOURCE)
    lab.write("a1", "/etc/dnf/vars/releasever", "10\n")
    lab.write("a1", "/etc/zypp/repos.d/made.repo", SOURCE)
    assert lab.succeeds("a1", "mv /usr/bin/ip /opt/ip && rm -f /usr/sbin/ip /etc/os-release && ! command -v ip")


@pytest.mark.parametrize(
    ("release", "package"),
    [('ID="rocky"\nID_LIKE="rhel centos fedora"\n', "iproute"), ('ID="opensuse-leap"\nID_LIKE="suse"\n', "iproute2")],
)
def test_a_missing_package_is_installed_under_its_familys_name(scenario, release, package):
    lab.ssh("a1", "rm -f /usr/local/sbin/ip")
    lab.write("a1", "/etc/os-release", release)
    assert f"install {package}" in scenario.site("--limit=a1", "--verbose").output
    assert lab.succeeds("a1", "ip link")
    lab.ssh("a1", f"rpm --erase {package}; ln -sf /opt/ip /usr/local/sbin/ip")
