"""The host's files change under a running gateway. There is no VM: the test sends the frames."""

import contextlib
import itertools
import os
import pathlib
import shutil
import signal
import socket
import socketserver
import struct
import subprocess
import threading

import pytest
from harness import processes, wait_until
from internet import ALLOWED, API, FORBIDDEN, RESOLVER, Resolver, isolated
from wired import LoneGateway

GUEST, GUESTS_RESOLVER = "198.19.255.2", "198.19.255.53"
NEW_RESOLVER = API
TCP, UDP = 6, 17


def checksum(data):
    total = sum(struct.unpack(f"!{(len(data) + 1) // 2}H", data + bytes(len(data) % 2)))
    return struct.pack("!H", -total % 0xFFFF)


class Gateway(LoneGateway):
    """Runs on a host whose /etc is a folder of the test's, from a copy of the programs."""

    def __init__(self, user, etc, programs, env):
        before = processes(user.account.uid)
        host = ["bwrap", "--dev-bind", "/", "/", "--bind", etc, "/etc"]
        host += ["--bind", programs, user.checkout / "build/vmctl"]
        super().__init__(user, "allow=*.test:22", "allow=192.0.2.0/24:22", env=env, wrapper=host)
        self.card.settimeout(60)
        self.ports = itertools.count(40000)
        # A jail gets its last restrictions just before its program starts.
        wait_until(lambda: user.find_process("vmctl-segment", before))
        self.baseline = self.facts()
        self.pid = user.find_process("vmctl-gateway", before)

    def drift(self):
        now = self.facts()
        return [aspect for aspect, before in self.baseline.items() if now[aspect] != before]

    def send(self, protocol, to, payload):
        header = struct.pack("!BBHIBB", 0x45, 0, 20 + len(payload), 0, 64, protocol)
        addresses = socket.inet_aton(GUEST) + to
        frame = bytes.fromhex("ffffffffffff525400766d020800")
        frame += header + checksum(header + addresses) + addresses + payload
        self.card.sendall(struct.pack("!I", len(frame)) + frame)

    def receive(self):
        size = int.from_bytes(self.card.recv(4, socket.MSG_WAITALL), "big")
        return self.card.recv(size, socket.MSG_WAITALL)

    def connect(self, name):
        """Begins a connection to port 22 of that name, as a guest would."""
        port = next(self.ports)
        labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
        query = struct.pack("!6H", 1, 0x100, 1, 0, 0, 0) + labels + bytes([0, 0, 1, 0, 1])
        datagram = struct.pack("!4H", port, 53, 8 + len(query), 0) + query
        self.send(UDP, socket.inet_aton(GUESTS_RESOLVER), datagram)
        while labels not in (answer := self.receive()):
            pass
        self.send(TCP, answer[-4:], struct.pack("!HHIIBBHI", port, 22, 1, 0, 0x50, 2, 1000, 0))


@pytest.fixture
def internet(fresh, namespaces):
    with isolated(fresh.mkdir(fresh.top / "internet")) as servers:
        yield servers


@pytest.fixture
def new_resolver(internet):
    """The names that a second resolver has been asked for."""
    with socketserver.UDPServer((NEW_RESOLVER, 53), Resolver) as server:
        server.internet, server.lookups = server, []
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        yield server.lookups
        server.shutdown()


@pytest.fixture
def etc(fresh):
    fresh.write("etc/resolv.conf", f"nameserver {RESOLVER}\n")
    fresh.write("etc/hosts", "127.0.0.1 localhost\n")
    fresh.write("etc/nsswitch.conf", "hosts: files dns\n")
    fresh.write("etc/private", "none of the gateway's business\n")
    shutil.copy("/etc/ld.so.cache", fresh.project / "etc")
    return fresh.project / "etc"


@pytest.fixture
def programs(fresh):
    """In place of the build tree's folder, which vmctl knows by its config.h."""
    folder = fresh.mkdir(fresh.top / "programs")
    for name in ("vmctl-gateway", "vmctl-segment", "config.h"):
        shutil.copy(fresh.checkout / "build/vmctl" / name, folder)
    return folder


@pytest.fixture
def start(fresh, internet, etc, programs):
    with contextlib.ExitStack() as undo:

        def start(**env):
            gateway = Gateway(fresh.without_proxy(), etc, programs, env)
            undo.callback(gateway.close)
            return gateway

        yield start


@contextlib.contextmanager
def expecting_a_connection(address, port=22):
    with socket.create_server((address, port)) as server:
        server.settimeout(20)
        yield
        server.accept()[0].close()


def reaches_a_named_server(gateway, internet, name):
    [server] = [each for each in internet.servers if each.server_address == (ALLOWED, 22)]
    before = server.connections
    gateway.connect(name)
    return wait_until(lambda: server.connections > before, timeout=20)


def by_rename(path, content):
    new = path.with_name(path.name + ".new")
    new.write_bytes(content)
    new.chmod(0o755)
    new.rename(path)


def with_a_backup(path, content):
    path.rename(path.with_name(path.name + "~"))
    by_rename(path, content)


def in_place(path, content):
    path.write_bytes(content)


def by_a_new_link(path, content):
    path.with_name("other").write_bytes(content)
    path.unlink()
    path.symlink_to("other")


@pytest.mark.parametrize("is_link", [False, True], ids=["file", "link"])
@pytest.mark.parametrize("replace", [by_rename, with_a_backup, in_place, by_a_new_link])
def test_a_new_resolver_is_used(start, internet, new_resolver, etc, replace, is_link):
    file = etc / "resolv.conf"
    if is_link:
        (etc / "run").mkdir()
        file = file.rename(etc / "run/stub.conf")
        (etc / "resolv.conf").symlink_to("run/stub.conf")
    gateway = start()
    assert reaches_a_named_server(gateway, internet, "allowed.test")
    replace(file, f"nameserver {NEW_RESOLVER}\n".encode())
    assert reaches_a_named_server(gateway, internet, "neighbour.test")
    assert (set(internet.lookups), set(new_resolver)) == ({"allowed.test"}, {"neighbour.test"})
    assert gateway.drift() == []


def test_a_host_that_was_offline_at_the_start_comes_online(start, internet, etc):
    (etc / "resolv.conf").unlink()
    (etc / "resolv.conf").symlink_to("run/stub.conf")
    gateway = start()
    (etc / "run").mkdir()
    (etc / "run/stub.conf").write_text(f"nameserver {RESOLVER}\n")
    assert reaches_a_named_server(gateway, internet, "allowed.test")
    assert gateway.drift() == []


def test_hosts_and_nsswitch_are_followed(start, internet, etc):
    gateway = start()
    padding = "0.0.0.0 advertisement.test\n" * 200_000
    by_rename(etc / "hosts", f"{padding}{FORBIDDEN} allowed.test neighbour.test\n".encode())
    with expecting_a_connection(FORBIDDEN):
        gateway.connect("allowed.test")
    by_rename(etc / "nsswitch.conf", b"hosts: dns\n")
    assert reaches_a_named_server(gateway, internet, "neighbour.test")
    assert gateway.drift() == []


def test_a_removed_hosts_file_no_longer_counts(start, internet, etc):
    in_place(etc / "hosts", f"{FORBIDDEN} allowed.test\n".encode())
    gateway = start()
    (etc / "hosts").unlink()
    assert reaches_a_named_server(gateway, internet, "allowed.test")


def test_a_proxy_is_looked_up_in_the_new_files(start, etc):
    gateway = start(https_proxy="http://proxy.test:3128")
    with expecting_a_connection(FORBIDDEN, 3128):
        by_rename(etc / "hosts", f"{FORBIDDEN} proxy.test\n".encode())
        gateway.connect("allowed.test")
    with expecting_a_connection(API, 3128):
        by_rename(etc / "hosts", f"{API} proxy.test\n".encode())
        gateway.connect("allowed.test")


def test_lookups_go_on_while_the_machine_is_stopped(start, internet, new_resolver, etc):
    gateway = start()
    outer = gateway.process.pid
    machine = int(pathlib.Path(f"/proc/{outer}/task/{outer}/children").read_text())
    os.kill(machine, signal.SIGSTOP)
    try:
        assert reaches_a_named_server(gateway, internet, "allowed.test")
    finally:
        os.kill(machine, signal.SIGCONT)
    by_rename(etc / "resolv.conf", f"nameserver {NEW_RESOLVER}\n".encode())
    names = (f"name-{number}.test" for number in itertools.count())
    assert wait_until(lambda: gateway.connect(next(names)) or new_resolver, timeout=20)


def test_the_jail_sees_nothing_else_of_etc(start):
    seen = os.listdir(f"/proc/{start().pid}/root/etc")
    assert {"resolv.conf", "hosts"} < set(seen)
    needed = {"resolv.conf", "hosts", "nsswitch.conf", "host.conf", "gai.conf", "ld.so.cache"}
    assert set(seen) <= needed


@pytest.mark.parametrize("replace", [by_rename, with_a_backup])
def test_an_upgrade_is_no_drift(start, etc, programs, replace):
    gateway = start()
    for path in [etc / "ld.so.cache", *programs.iterdir()]:
        replace(path, path.read_bytes())
    assert gateway.drift() == []


@pytest.mark.parametrize(
    "change",
    [
        "libc.mount(b'x', b'/usr/share', b'tmpfs', 0, None)",
        "libc.umount(cache)",
        "libc.mount(None, b'/usr', None, REMOUNT | BIND | NOSUID | NODEV, None)",
        "libc.umount(cache) or libc.syscall(MOVE_MOUNT, other, b'', -1, cache, EMPTY_PATH)",
    ],
    ids=["added", "removed", "writable", "swapped"],
)
def test_a_changed_mount_is_drift(start, etc, change):
    gateway = start()
    by_rename(etc / "ld.so.cache", (etc / "ld.so.cache").read_bytes())
    script = f"""if True:
        import ctypes, os, sys
        NOSUID, NODEV, REMOUNT, BIND = 2, 4, 32, 4096
        OPEN_TREE, MOVE_MOUNT, CLONE, EMPTY_PATH = 428, 429, 1, 4
        libc, cache = ctypes.CDLL(None), b'/etc/ld.so.cache'
        other = libc.syscall(OPEN_TREE, -1, b'{etc}/private', CLONE)
        assert libc.setns(os.open('/proc/{gateway.pid}/ns/mnt', 0), 0) == 0
        sys.exit({change})"""
    subprocess.run(["python3", "-c", script], check=True)
    assert gateway.drift() == ["the mounts of the gateway"]
