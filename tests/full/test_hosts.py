"""The two hosts that most users have: one with KVM, and Debian 13."""

import json
import subprocess

from harness import CHECKOUT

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


def test_a_debian_13_host(built, new_user, root):
    """Installs vmctl there and removes the source, so this is the test of an installed copy too."""
    user = new_user().borrow_images(built)
    top = user.top / "trixie"
    names = ",".join([*packages("--app").split(), "virtiofsd"])
    subprocess.run(
        [
            "mmdebstrap",
            "--quiet",
            "--variant=minbase",
            "--dpkgopt=force-unsafe-io",
            f"--include={names}",
            "trixie",
            top,
        ],
        check=True,
    )
    uid, gid = user.account
    as_user = f"""
        export PATH=/usr/bin HOME=/home/user VMCTL_HOME=/state
        cd; source/scripts/install >&2; rm -rf source
        PATH=$HOME/.local/bin:$PATH
        vmctl doctor | grep 'libvirt 11.*version 10' >&2
        vmctl agent build shell --refresh >&2
        mkdir project; cd project
        {SESSION}
    """
    # No jail can start inside a chroot, so this is a real change of root.
    enter = f"""
        ip link set lo up
        mount --bind {top} {top}; cd {top}
        mkdir -p old state home/user/source
        tar -C {CHECKOUT} --exclude='./build*' --exclude=./.git -c . | tar -C home/user/source -x
        chown -R {uid}:{gid} home/user
        echo user:x:{uid}:{gid}::/home/user:/bin/sh >>etc/passwd; echo user:x:{gid}: >>etc/group
        cp /etc/subuid /etc/subgid etc; sed -i s/vmctl-test/user/ etc/subuid etc/subgid
        mount --bind {user.env["VMCTL_HOME"]} state
        for part in dev proc sys; do mount --rbind /$part $part; done
        pivot_root . old; cd /; umount --lazy /old
        exec setpriv --reuid {uid} --regid {gid} --clear-groups env -i sh -ec "$0"
    """
    result = subprocess.run(
        ["unshare", "--mount", "--net", "sh", "-ec", enter, as_user],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=3600,
    )
    assert result.returncode == 0, result.stderr
    check(result.stdout, uid, built.json("session", "ls")[0]["accelerator"])
