"""Another Debian host: a root file system with only git and sudo, and a user with a clone."""

import os
import pathlib
import re
import shutil
import subprocess

from disks import run
from harness import CHECKOUT, PASSED_ON

USER = "user"
UID = 41000

# No jail can start inside a chroot, so this is a real change of root. The shell stays as process 1.
ENTER = """
mount --bind "$0" "$0"; cd "$0"; mkdir -p old
for part in dev sys; do mount --rbind /$part $part; done
mount -t proc proc proc
pivot_root . old; cd /; umount --lazy /old
"$@"; exit
"""

FIRST_DAY = f"""
useradd --create-home --uid {UID} {USER}
echo '{USER} ALL=(ALL) NOPASSWD:SETENV: ALL' >/etc/sudoers.d/user
echo 'Defaults env_keep += "http_proxy https_proxy no_proxy"' >>/etc/sudoers.d/user
cd /srv/vmctl; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm all
chown -R {USER}: .
"""


class Host:
    """Needs root."""

    def __init__(self, top, suite):
        self.top = top
        options = "--variant=minbase", "--dpkgopt=force-unsafe-io", "--include=git,sudo"
        run("mmdebstrap", *options, suite, top)
        self.give_the_way_to_the_mirrors()
        shutil.copytree(CHECKOUT, top / "srv/vmctl", symlinks=True, ignore=self.not_source)
        self.sh(FIRST_DAY, "root")
        self.sh("git clone -q file:///srv/vmctl")

    @staticmethod
    def not_source(folder, names):
        is_top = pathlib.Path(folder) == CHECKOUT
        return [
            name
            for name in names
            if is_top and name.startswith((".git", "build")) and name != ".gitignore"
        ]

    def give_the_way_to_the_mirrors(self):
        settings = re.findall(
            r"^Acquire::(?:http|Check).*\n", run("apt-config", "dump", text=True), re.M
        )
        (self.top / "etc/apt/apt.conf.d/90host").write_text("".join(settings))
        authorities = "usr/local/share/ca-certificates"
        shutil.copytree(f"/{authorities}", self.top / authorities, dirs_exist_ok=True)

    def sh(self, script, user=USER, timeout=4 * 3600):
        """Runs it in the user's home, and gives its output. A log of that grows beside the root."""
        env = {
            name: os.environ[name]
            for name in (*PASSED_ON, "NODE_EXTRA_CA_CERTS")
            if name in os.environ
        }
        env.update(PATH="/usr/sbin:/usr/bin", LANG="C.UTF-8")
        enter = [
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--kill-child",
            "sh",
            "-ec",
            ENTER,
            self.top,
        ]
        become = ["runuser", "-u", user, "--", "sh", "-ec", f"cd; {script}"]
        out, err = (self.top.with_suffix(suffix) for suffix in (".out", ".err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            status = subprocess.run(
                enter + become,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                timeout=timeout,
            ).returncode
        assert status == 0, out.read_text()[-20000:] + err.read_text()[-5000:]
        return out.read_text()
