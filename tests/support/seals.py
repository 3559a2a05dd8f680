"""What the tests of signatures and of exports share."""

import contextlib
import os
import re

from direct import Direct
from harness import CHECKOUT, wait_until

SEAL_COMMANDS, MANIFEST_COMMANDS = re.findall(
    r"^```sh\n(ssh-keygen.*?)^```", (CHECKOUT / "docs/seal.md").read_text(), re.M | re.S
)


class Signer(Direct):
    def __init__(self, user):
        super().__init__(user)
        # In the view's namespace the user has the id 1000, and ssh-keygen insists on its account.
        accounts = self.write("../passwd", "guest:x:1000:1000::/:\n")
        self.with_account = ["bwrap", "--dev-bind", "/", "/", "--bind", accounts, "/etc/passwd"]
        # The shell keeps the mounts alive, through which the session finds its own program.
        self.with_account += ["sh", "-c", '"$@"; exit', "sh"]

    def make_key(self, name, kind="ed25519", passphrase=""):
        self.host(f"ssh-keygen -q -t {kind} -N '{passphrase}' -C '' -f ../{name}")
        return self.top / name

    @contextlib.contextmanager
    def ssh_agent(self):
        path = str(self.top / "agent")
        self.env = {**self.env, "SSH_AUTH_SOCK": path}
        agent = self.popen(["ssh-agent", "-D", "-a", path])
        try:
            wait_until(lambda: os.path.exists(path))
            yield
        finally:
            agent.terminate()
            self.finish(agent)

    def public(self, key):
        return key.with_name(key.name + ".pub").read_text().strip()

    def signers(self, text=None):
        return self.write("../signers", text or self.run("session", "signer").stdout)

    def folder(self):
        return self.data / "sessions" / self.json("session", "show", "last")["id"]

    def verify(self, *args, status=0):
        return self.json("session", "verify", *args, status=status)

    def failures(self, *args):
        checks = self.verify(*args, status=1)["checks"]
        return {check["name"]: check["detail"] for check in checks if not check["ok"]}

    def check_by_hand(self, commands, folder):
        """Whether the manual's commands pass, with this user's line as the list."""
        signers = self.signers()
        env = {"signers": str(signers), "name": signers.read_text().split()[0]}
        shell = self.popen(["sh", "-ec", commands], cwd=folder, env=env)
        return self.finish(shell).returncode == 0

    def unpack(self, export):
        """Gives the session's folder."""
        self.host(f"rm -rf ../unpacked; mkdir ../unpacked; tar -xf {export} -C ../unpacked")
        (folder,) = self.top.glob("unpacked/sessions/*")
        return folder

    def repack(self):
        self.host("tar -c --zstd -f ../repacked -C ../unpacked .")
        return self.top / "repacked"
