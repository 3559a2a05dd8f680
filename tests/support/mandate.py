"""A computer's policy and its logger, in the tests' own mount namespace."""

import contextlib
import json
import pathlib
import shutil
import socket
import subprocess
import textwrap
import threading

import pytest

FOLDER = pathlib.Path("/etc/vmctl")
PATH = FOLDER / "policy.yaml"
SOCKETS = {"journal": "/run/systemd/journal/socket", "syslog": "/dev/log"}


@contextlib.contextmanager
def mounted(*arguments):
    subprocess.run(["mount", *arguments], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", arguments[-1]], check=True)


@pytest.fixture(scope="module")
def own_etc(checkout, new_user, namespaces):
    """A copy in place of /etc. It hides the mounts there, so it must come after any of those."""
    copy = new_user().top / "etc"
    subprocess.run(["cp", "-a", "/etc", copy], stderr=subprocess.DEVNULL)
    shutil.rmtree(copy / "vmctl", ignore_errors=True)
    with mounted("--bind", copy, "/etc"):
        yield


@pytest.fixture
def policy(own_etc):
    """Writes the policy, or another file of its folder."""

    def write(text, name=PATH.name):
        path = FOLDER / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    FOLDER.mkdir()
    yield write
    shutil.rmtree(FOLDER)


class Logger:
    """A socket of the test's own. `wrapper` runs a command that has it in the logger's place."""

    def __init__(self, user, kind, reads=True):
        self.kind, self.messages = kind, []
        self.path = user.top / f"{kind}.socket"
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(self.path))
        self.path.chmod(0o666)
        self.wrapper = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/run", "--dev", "/dev"]
        self.wrapper += ["--dev-bind", "/dev/fuse", "/dev/fuse", "--bind", self.path, SOCKETS[kind]]
        # The shell keeps the namespace, without which a program that leaves it can't find itself.
        self.wrapper += ["sh", "-c", '"$@"; exit', "sh"]
        self.reader = threading.Thread(target=self.read, daemon=True)
        if reads:
            self.reader.start()

    def read(self):
        while message := self.socket.recv(1 << 20):
            self.messages.append(message.decode())

    def close(self):
        """Gives the entries that came."""
        if self.reader.is_alive():
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as last:
                last.sendto(b"", str(self.path))
            self.reader.join()
        self.socket.close()
        return [json.loads(text[text.index("{") :].split("\n")[0]) for text in self.messages]
