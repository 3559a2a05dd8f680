"""Which containers have root's rights in the VM, by Docker's account of them. The refusal that
follows is in tests/full/test_containers.py."""

import importlib

import pytest

from harness import CHECKOUT

PLAIN = {"Privileged": False, "CapAdd": None, "PidMode": "", "ReadonlyPaths": ["/proc/sys"]}


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "cloud-init/container")
    find = importlib.import_module("rights").list_root_settings

    def run(*mounts, **settings):
        container = {"HostConfig": PLAIN | settings, "Mounts": mounts}
        return "; ".join(find(container, lambda path: path.startswith("/srv/project")))

    return run


def bind(source, writable=True):
    return {"Type": "bind", "Source": source, "RW": writable}


def test_what_ordinary_dev_containers_have_is_harmless(judge):
    volume = {"Type": "volume", "Source": "/var/lib/docker/volumes/db/_data", "RW": True}
    mounts = bind("/srv/project"), bind("/home/agent/.aws"), bind("/etc/localtime", False), volume
    assert judge(*mounts, CapAdd=["SYS_PTRACE", "CAP_NET_ADMIN"], PidMode="container:1") == ""


def test_each_way_to_root_is_named(judge):
    assert "privileged" in judge(Privileged=True, ReadonlyPaths=None)
    for spelling in "SYS_ADMIN", "CAP_SYS_ADMIN", "sys_admin":
        assert judge(CapAdd=["SYS_PTRACE", spelling]) == "the capability SYS_ADMIN"
    assert "pid: host" in judge(PidMode="host")
    assert "systempaths" in judge(ReadonlyPaths=[])
    for source in "/var/run/docker.sock", "/run", "/":
        assert "Docker's socket" in judge(bind(source, writable=False))
    assert judge(bind("/etc")) == "a mount of the VM's /etc"
