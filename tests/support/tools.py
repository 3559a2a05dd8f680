"""The real tools of ordinary repositories, and a guest with no VM that has a home of its own."""

import shutil
import subprocess

from direct import GIT_ENV, Direct

PACKAGES = ["husky@9", "pnpm@10"]


def install(folder):
    """Installs the tools from the host's npm registry. Gives the folder with their programs."""
    folder.mkdir()
    options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--prefer-offline"]
    subprocess.run(["npm", "install", *options, *PACKAGES], check=True, capture_output=True)
    modules = folder / "node_modules"
    pack = ["npm", "pack", "--ignore-scripts", modules / "husky"]
    name = subprocess.run(pack, cwd=folder, check=True, capture_output=True, text=True).stdout
    (folder / name.strip()).rename(folder / "husky.tgz")
    if not (modules / ".bin/node").exists():
        (modules / ".bin/node").symlink_to(shutil.which("node"))
    return modules / ".bin"


class AtHome(Direct):
    """The guest has its own home and no system-wide git settings, so all that its git knows has
    come from vmctl."""

    def __init__(self, user):
        super().__init__(user)
        self.mount_as_in_a_vm()
        self.guest_home = self.mkdir(self.top / "guest-home")
        self.env = {name: value for name, value in self.env.items() if name not in GIT_ENV}
        self.env["GUEST_HOME"] = str(self.guest_home)
        self.wrapper += ["--setenv", "HOME", self.guest_home, "--unsetenv", "XDG_CONFIG_HOME"]
        self.wrapper += ["--setenv", "GIT_CONFIG_NOSYSTEM", "1"]
        self.write(self.home / ".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")

    def held(self):
        return [path for path, change in self.changes().items() if change.get("held")]
