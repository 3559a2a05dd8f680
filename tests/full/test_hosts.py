"""The hosts that users have: one with KVM, a bare Debian 12, and Debian 13."""

import json
import re
import subprocess

import pytest

from harness import CHECKOUT
from hosts import UID, Host

SESSION = """
echo from-host >from-host
vmctl start --memory 1G --cpus 2 -- sh -ec 'cat from-host; nproc; sudo touch made /planted'
vmctl start --memory 512M --cpus 1 -- sh -c 'test -e /planted || echo clean'
stat -c %u made
python3 -m http.server --bind 127.0.0.1 8000 >/dev/null 2>&1 &
vmctl start --memory 512M --cpus 1 --allow host.internal:8000 -- \\
    curl -sS host.internal:8000/from-host
kill $!
vmctl session show last --json
"""


# A user's own systemd, a guest's limits as that sees them, and a host whose clock jumps.
SYSTEMD = """
exec >&2
export XDG_RUNTIME_DIR=/run/user/1000
sudo loginctl enable-linger agent; sudo systemctl start user@1000
vmctl doctor | grep '^ok *limits'
vmctl start --detach --name scoped --memory 512M --cpus 1 -- sleep infinity
scope=/sys/fs/cgroup$(cut -d: -f3 /proc/$(pgrep -n qemu-system)/cgroup)
[ "$(cat $scope/memory.max) $(cat $scope/pids.max)" = "$((2560 << 20)) 1024" ]
for pid in $(pgrep -u agent 'vmctl-|virtiofsd'); do grep -x $pid $scope/cgroup.procs; done
sudo date -s '+3 years'
[ "$(vmctl session exec scoped -- date +%Y)" = "$(date +%Y)" ]
vmctl session stop scoped
"""


def packages(*flags):
    listing = [CHECKOUT / "scripts/install-packages", "--list", *flags]
    return subprocess.check_output(listing, text=True)


def check(output, uid, accelerator):
    *lines, shown = output.split("\n", 5)
    assert lines == ["from-host", "2", "clean", str(uid), "from-host"]
    assert json.loads(shown)["accelerator"] == accelerator
    assert json.loads(shown)["disk_clean"]


def test_kvm_inside_an_emulated_host(built, new_user):
    """The outer VM is Debian 12, so that it runs the programs that were built here."""
    user = new_user()
    user.env["VMCTL_ACCEL"] = "tcg"
    libraries = [name for name in packages().split() if name not in ("gcc", "meson")]
    recipe = f"""
        suite: bookworm
        kernel: linux-image-amd64
        packages: [dbus, libpam-systemd, procps, {", ".join(libraries)}]
        run: ["echo kvm_amd >>/etc/modules"]
    """
    user.run("template", "build", user.write("kvm-host.yaml", recipe), timeout=1800)
    user.run("agent", "create", "host", "--file", user.write("a.yaml", "template: kvm-host"))

    inner = new_user().borrow_images(built, user.project / "state")
    user.host(
        f"cd {user.checkout}; cp -a --parents build/vmctl/vmctl* build/vmctl/libvmctl.so* "
        f"build/vmctl/config.h templates share cloud-init {user.project}"
    )
    assert inner.data.exists()
    script = f"""
        sudo chmod 666 /dev/kvm /dev/fuse
        cp -a state ~/state
        export PATH=$PWD/build/vmctl:$PATH VMCTL_HOME=~/state VMCTL_ACCEL=kvm
        mkdir ~/project; cd ~/project
        {SESSION}
        {SYSTEMD}
    """
    check(user.sh(script, "host", "--memory", "6G", timeout=3600), 1000, "kvm")


def all_passed(output, at_least):
    last = re.fullmatch(r"(\d+) passed, 0 failed", output.splitlines()[-1])
    return last and int(last[1]) >= at_least


def test_the_readme_on_a_bare_debian_12(new_user, root):
    host = Host(new_user().top / "bookworm", "bookworm")
    start, test = re.findall(r"^scripts/\w+", (CHECKOUT / "README.md").read_text(), re.M)
    said = host.sh(f"cd vmctl; echo 'ls README.md; whoami' | {start}")
    assert said == "README.md\nagent\n"
    assert all_passed(host.sh(f"cd vmctl; {test}"), 500)


@pytest.fixture(scope="module")
def trixie(new_user, root):
    return Host(new_user().top / "trixie", "trixie")


def test_the_vm_tests_on_debian_13(trixie):
    assert all_passed(trixie.sh("cd /home/user/vmctl; CI=true scripts/test tests/vm", "root"), 150)


def test_an_installed_copy_on_debian_13(trixie):
    script = f"""
        git clone -q file:///srv/vmctl source; source/scripts/install ~/any/prefix >&2
        sudo rm -r source /srv/vmctl
        PATH=$HOME/any/prefix/bin:$PATH
        vmctl doctor | grep 'libvirt 11.*version 10' >&2
        mkdir project; cd project
        export VMCTL_ACCEL=tcg
        {SESSION}
    """
    check(trixie.sh(script), UID, "tcg")
