"""A guest with no VM: a network namespace whose only card leads to a real gateway, so that this
host's own programs can be its clients. Run as a program, this file is the cable."""

import fcntl
import json
import os
import pathlib
import queue
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading

GUEST, GATEWAY, RESOLVER = "198.19.255.2", "198.19.255.1", "198.19.255.53"
GUEST_HOME = "/home/agent"
# The folders in which a session puts files for the guest, who gets copies in their place.
OWN_FOLDERS = "etc", "run", "usr/local/etc", "usr/local/share"
TUNSETIFF, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002


class LoneGateway:
    """Takes a session's options, like "allow=@npm". `card` carries frames, each after its size."""

    def __init__(self, user, *options, env=None, wrapper=()):
        self.user = user
        self.card, theirs = socket.socketpair()
        self.events, self.given, self.answers = [], [], queue.Queue()
        tool = user.checkout / "build/tests/lone-gateway"
        with theirs:
            self.process = user.popen(
                [*wrapper, tool, str(theirs.fileno()), *options],
                env=env,
                stdin=subprocess.PIPE,
                stderr=None,
                pass_fds=[theirs.fileno()],
                bufsize=0,
            )
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        keep = {"event": self.events.append, "guest": self.given.append, "facts": self.answers.put}
        for line in open(self.process.stdout.fileno(), closefd=False):
            ((kind, content),) = json.loads(line).items()
            keep[kind](content)
        self.answers.put(None)

    def facts(self, order=""):
        self.process.stdin.write(f"{order}\n".encode())
        facts = self.answers.get(timeout=120)
        assert facts, "the gateway has ended"
        return facts

    def log(self, kind):
        """The entries of that type so far."""
        self.facts()
        return [event for event in self.events if event["type"] == kind]

    def close(self):
        self.process.stdin.close()
        self.process.wait(60)
        self.card.close()


class Guest(LoneGateway):
    """Needs the `namespaces` fixture. Its commands run in `home`, as the account of the tests."""

    def __init__(self, user, *options, env=None):
        super().__init__(user, *options, env=env)
        self.root = pathlib.Path(tempfile.mkdtemp(dir=user.top))
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", self.root], check=True)
        self.home = self.root / GUEST_HOME[1:]
        for folder in self.home, *(self.root / folder for folder in OWN_FOLDERS):
            folder.mkdir(parents=True)
        subprocess.run(["cp", "-a", "/etc", self.root], stderr=subprocess.DEVNULL)
        (self.root / "run/vmctl/trust").mkdir(parents=True)
        (self.root / "run/vmctl/trust/extra.crt").touch()
        for name in "resolv.conf", "hosts", "npmrc", "pip.conf", "gitconfig":
            (self.root / "etc" / name).unlink(missing_ok=True)
        (self.root / "etc/resolv.conf").write_text(f"nameserver {RESOLVER}\n")
        node = os.path.dirname(shutil.which("node"))
        self.env = dict(PATH=f"/usr/bin:/bin:{node}", HOME=str(self.home), LANG="C.UTF-8")
        self.env.update(npm_config_globalconfig="/etc/npmrc", npm_config_update_notifier="false")
        self.amend("")
        card = self.card.fileno()
        self.cable = subprocess.Popen(
            ["unshare", "--net", "--mount", sys.executable, "-B", __file__, str(card), self.root],
            pass_fds=[card],
            stdout=subprocess.PIPE,
        )
        assert self.cable.stdout.readline() == b"up\n"
        # Under this name vmctl-guest makes Java's store, and touches nothing but the own folders.
        hook = self.root / "vmctl-trust"
        hook.symlink_to(user.checkout / "build/vmctl/vmctl-guest")
        self.run(hook)

    def amend(self, order):
        """Takes "allow RULE" or "deny RULE". As in a session, only the start sets variables."""
        self.facts(order)
        while self.given:
            given = self.given.pop(0)
            if not order:
                self.env.update(entry.split("=", 1) for entry in given["env"])
            for file in given["files"]:
                path = self.root / file["path"][1:]
                path.parent.mkdir(parents=True, exist_ok=True)
                assert self.root in path.resolve().parents
                with path.open("a" if file["append"] else "w") as stream:
                    stream.write(file["content"])

    def spawn(self, *argv, env=None, **options):
        enter = ["/usr/bin/nsenter", f"--target={self.cable.pid}", "--net", "--mount"]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
        options.setdefault("stderr", subprocess.PIPE)
        argv = [*enter, "env", "-C", self.home, *argv]
        return subprocess.Popen(argv, env={**self.env, **(env or {})}, **options)

    def run(self, *argv, status=0, data=None, **options):
        """With a `status` of None, any will do."""
        if data is not None:
            options["stdin"] = subprocess.PIPE
        result = self.user.finish(self.spawn(*argv, **options), data, timeout=300)
        assert status in (None, result.returncode), result.stderr + result.stdout[-1000:]
        return result

    def sh(self, script, **options):
        return self.run("sh", "-ec", script, **options).stdout

    def close(self):
        self.cable.kill()
        self.cable.communicate()
        subprocess.run(["umount", "--lazy", self.root], check=True)
        super().close()


def be_the_cable(card, root):
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", b"eth0", TAP_WITHOUT_HEADER))
    pathlib.Path("/proc/sys/net/ipv6/conf/eth0/disable_ipv6").write_text("1")
    script = f"""link set lo up
        link set eth0 address 52:54:00:76:6d:02 mtu 65000 up
        address add {GUEST}/30 dev eth0
        route add default via {GATEWAY}"""
    subprocess.run(["ip", "-batch", "-"], input=script.encode(), check=True)
    for folder in OWN_FOLDERS:
        subprocess.run(["mount", "--bind", f"{root}/{folder}", f"/{folder}"], check=True)
    print("up", flush=True)

    def send():
        while frame := os.read(tap, 1 << 17):
            card.sendall(struct.pack("!I", len(frame)) + frame)

    threading.Thread(target=send, daemon=True).start()
    frames = card.makefile("rb")
    while size := frames.read(4):
        os.write(tap, frames.read(int.from_bytes(size, "big")))


if __name__ == "__main__":
    be_the_cable(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
