# Each target does its own set-up, through scripts/venv and lab/lab.
MAIN := install application lone_server high_availability package
ALL := $(MAIN) getting_started previous_release adopt access day_two networks real_site addons upgrade restore certificates grow_and_replace from_k3s custom_options used_hosts debian_12 outside_services static_pods hardened interrupted

.PHONY: bench help demo lint check test test-full test-kills test-vm test-package test-cores
.NOTPARALLEL:

help:
	@echo "make demo        a cluster of three hosts on this machine"
	@echo "make check       lint, types and unit tests"
	@echo "make test        check, and the main scenarios on lab hosts"
	@echo "make test-full   check, and every scenario but vm; skips what has passed on these files"
	@echo "make test-package  Galaxy's checks of the tarball, and host code on Python 3.9"
	@echo "make test-cores  the scenario install on the oldest and the newest ansible-core"
	@echo "make test-kills  kill a run at every task of a bootstrap, a join and a rolling restart"
	@echo "make test-vm     cgroup v2, AppArmor, a reboot and SELinux, on an emulated machine"
	@echo "make bench       time Slipway beside kubeadm; BENCH='install --rounds 1' for a piece"

bench:
	@scripts/bench $(BENCH)

demo:
	@scripts/demo

lint:
	@scripts/lint

check: lint
	@scripts/run-tests unit

test: lint
	@SLIPWAY_QUICK=1 scripts/run-tests unit $(MAIN)

test-full:
	@scripts/run-tests --resume lint unit $(ALL)

test-vm:
	@scripts/run-tests vm

test-kills:
	@SLIPWAY_KILLS=all scripts/run-tests interrupted

test-package:
	@scripts/check-package
	@scripts/test-host-python

test-cores:
	@SLIPWAY_CORE=oldest scripts/run-tests install
	@SLIPWAY_CORE=newest scripts/run-tests install
