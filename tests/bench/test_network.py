"""Times the gateway beside QEMU's own unfiltered user networking: same guest, same run."""

import pathlib
import socket
import struct
import subprocess

from harness import wait_until
from internet import ALLOWED

ROUNDS = 5
CALL, REPLY, DATA = 1, 2, 3

MEASURE = f"""
import socket, time
def connect(port): return socket.create_connection(("{ALLOWED}", port))
def download():
    sock, block = connect(19), bytearray(1 << 20)
    while sock.recv_into(block): pass
def upload():
    sock, block = connect(22), bytes(1_000_000)
    for _ in range(200): sock.sendall(block)
    sock.shutdown(socket.SHUT_WR); sock.makefile().read()
def short():
    for _ in range(200):
        with connect(80) as sock:
            sock.send(b"GET / HTTP/1.0\\r\\n\\r\\n")
            while sock.recv(999): pass
for work in download, upload, short:
    began = time.monotonic(); work(); print(time.monotonic() - began)
"""


class PlainQemu:
    """The agent's own disk and kernel, with vmctl-guest as the only piece of vmctl."""

    def __init__(self, user, accelerator):
        agent = user.json("agent", "show", "shell")
        template = pathlib.Path(user.json("template", "show", "base")["disk"]).parent
        seed = pathlib.Path(agent["snapshot"]["disk"]).with_name("seed.iso")
        path = user.project / "channel"
        self.process = subprocess.Popen(
            [
                "qemu-system-x86_64",
                "-accel",
                accelerator,
                "-cpu",
                "max",
                "-m",
                "4G",
                "-smp",
                "2",
                "-nodefaults",
                "-display",
                "none",
                "-nic",
                "user,model=virtio-net-pci",
                "-kernel",
                template / "kernel",
                "-initrd",
                template / "initrd",
                "-append",
                "root=/dev/vda rw net.ifnames=0 cloud-init=disabled mitigations=off no5lvl",
                "-drive",
                f"file={agent['disk']},if=virtio,snapshot=on",
                "-drive",
                f"file={seed},if=virtio,format=raw,readonly=on",
                "-device",
                "virtio-serial",
                "-chardev",
                f"socket,id=c,path={path},server=on",
                "-device",
                "virtserialport,chardev=c,name=vmctl",
            ],
            stderr=subprocess.DEVNULL,
        )
        sock = socket.socket(socket.AF_UNIX)
        wait_until(lambda: sock.connect_ex(str(path)) == 0)
        self.channel = sock.makefile("rwb")
        self.last_id = 0

    def call(self, *fields):
        self.last_id += 4
        payload = "".join(f"{field}\0" for field in fields).encode()
        self.channel.write(struct.pack("<3I", CALL, self.last_id, len(payload)) + payload)
        self.channel.flush()
        output, kind = b"", None
        while kind != REPLY:
            kind, _, size = struct.unpack("<3I", self.channel.read(12))
            payload = self.channel.read(size)
            output += payload if kind == DATA else b""
        return output.decode()


def test_gateway_against_user_networking(vmctl, internet, table):
    rules = [word for port in (19, 22, 80) for word in ("--allow", f"{ALLOWED}:{port}")]
    session = vmctl.without_proxy().detach("--cpus", "2", "--memory", "4G", *rules)
    peer = PlainQemu(vmctl, session.show()["accelerator"])
    try:
        peer.call(
            "op=network",
            "address=10.0.2.15",
            "mask=255.255.255.0",
            "gateway=10.0.2.2",
            "resolver=10.0.2.3",
        )
        peer.call("op=exec", "arg=systemctl", "arg=is-system-running", "arg=--wait")
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append(session.exec("python3", "-c", MEASURE).stdout.split())
            theirs.append(peer.call("op=exec", "arg=python3", "arg=-c", f"arg={MEASURE}").split())
    finally:
        peer.process.kill()
        peer.process.wait()

    targets = {"200 MB in": 1 / 0.9, "200 MB out": 1 / 0.9, "200 short connections": 1.5}
    met = [
        table.compare(
            f"{name}, against QEMU's user networking",
            *([float(run[index]) for run in runs] for runs in (ours, theirs)),
            at_most=target,
        )
        for index, (name, target) in enumerate(targets.items())
    ]
    assert all(met)
