"""A session starts clean, and sees nothing but its project."""

import hashlib
import os
import pathlib
import subprocess

from harness import processes

VANDAL = """
for place in /etc /usr/bin /var/lib /root /home/agent /tmp /boot; do echo x >$place/planted; done
echo 'evil:x:0:0::/:/bin/sh' >>/etc/passwd
rm /usr/bin/git
systemd-run --quiet --unit planted sleep 9999
systemctl is-active planted
"""

SEARCH = """
sudo find / -xdev -maxdepth 3 -name planted
grep evil /etc/passwd || true
pgrep -fx '/usr/bin/sleep 9999' || true
ls /usr/bin/git
"""


def digests(user):
    """Without `verified`, a cache that is rewritten once another test has linked the images."""
    files = [p for p in user.data.glob("layers/*/*") if p.is_file() and p.name != "verified"]
    return {path: hashlib.file_digest(path.open("rb"), "sha1").digest() for path in files}


def test_nothing_that_root_does_reaches_the_next_session(vmctl):
    before = digests(vmctl)
    assert vmctl.run("start", "--", "sudo", "sh", "-ec", VANDAL).stdout == "active\n"
    vandalised = vmctl.json("session", "show", "last")
    assert vmctl.sh(SEARCH) == "/usr/bin/git\n"
    assert digests(vmctl) == before

    # The evidence stays, as a clean file system that ordinary tools open.
    def debugfs(disk, request):
        raw = vmctl.project / "disk.raw"
        subprocess.run(["qemu-img", "convert", "-O", "raw", disk, raw], check=True)
        output = subprocess.run(
            ["/sbin/debugfs", "-f", "-", raw], input=request, text=True, capture_output=True
        ).stdout
        raw.unlink()
        return output

    report = debugfs(vandalised["files"]["disk"], "cat /etc/passwd\nfeatures\n")
    assert "evil:x" in report
    assert "has_journal" in report and "needs_recovery" not in report
    assert pathlib.Path(vandalised["files"]["clean_disk"]) in before


def test_three_sessions_at_once_see_nothing_of_each_other(vmctl):
    users = [vmctl.in_new_project() for _ in range(3)]
    script = """
        head -c 16 /dev/urandom | od -An -tx8; cat /etc/machine-id; hostname
        touch own-$N /tmp/own-$N /dev/shm/own-$N; sudo touch /own-$N
        echo ready; read go
        find / /dev/shm . -xdev -maxdepth 2 -name 'own-*' -printf '%f\n' 2>/dev/null | sort -u
        ls -d $OTHERS 2>/dev/null || true
    """
    starts = []
    for number, user in enumerate(users):
        others = " ".join(str(other.project) for other in users if other is not user)
        flags = ["--memory", "512M", "--env", f"N={number}", "--env", f"OTHERS={others}"]
        starts.append(user.spawn("start", *flags, "--", "sh", "-c", script, stdin=subprocess.PIPE))

    greetings = [[start.stdout.readline() for _ in range(4)] for start in starts]
    assert [lines[3] for lines in greetings] == [b"ready\n"] * 3
    assert len({line for lines in greetings for line in lines[:3]}) == 9
    for number, start in enumerate(starts):
        assert vmctl.finish(start, b"go\n").stdout == f"own-{number}\n"


def test_every_helper_is_jailed(vmctl):
    before = processes(vmctl.account.uid)
    vmctl.env["HOST_SECRET"] = "hunter2"
    vmctl.detach("--env", "GIVEN=swordfish")
    new = {pid: name for pid, name in processes(vmctl.account.uid).items() if pid not in before}
    assert {"vmctl-vm", "qemu-system-x86", "virtiofsd", "vmctl-view"} <= set(new.values())

    for pid, name in new.items():
        proc = pathlib.Path(f"/proc/{pid}")
        visible = (proc / "environ").read_bytes() + (proc / "cmdline").read_bytes()
        assert b"hunter2" not in visible and b"swordfish" not in visible
        if name in ("bwrap", "vmctl-superviso"):
            continue
        assert not os.path.exists(f"{proc}/root{vmctl.home}"), name
        assert os.path.exists(proc / "root/work/project") == (name == "vmctl-view")
        if name != "vmctl-gateway":
            assert (proc / "ns/net").readlink() != pathlib.Path("/proc/self/ns/net").readlink()


def test_root_runs_a_session_the_same_way(built, new_user, root):
    user = new_user(root).borrow_images(built)
    user.env["VMCTL_ACCEL"] = built.json("session", "ls")[0]["accelerator"]
    user.project = user.mkdir(user.home / "project")
    script = """
        id -un; echo x >made; sudo cp /bin/true suid; sudo chmod 4755 suid
        sudo mknod null c 1 3 2>/dev/null || echo refused
    """
    assert user.sh(script) == "agent\nrefused\n"
    assert (user.project / "made").stat().st_uid == 0
    assert (user.project / "suid").stat().st_mode & 0o7777 == 0o755
