"""Times the share beside plain virtiofs in the guest, and the view beside libfuse's example."""

import json
import os
import pathlib
import subprocess

from direct import Direct
from timing import FLAGS, in_turns, peer_vm

EXAMPLE = pathlib.Path("/usr/share/doc/libfuse3-dev/examples/passthrough.c")

REPOSITORY = """
for d in $(seq 20); do mkdir -p src/$d; (cd src/$d; seq 40000 | split -l 400); done
git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm files
"""

# The pause lets what the guest remembers of the folder expire, as between a user's commands.
IN_GUEST = "sleep 2; began=$(date +%s%N); {}; echo $(($(date +%s%N) - began))"
JOBS = {"git status": "git status -s", "a copy of 2,000 files": "cp -r src copy$$"}

OPERATIONS = """
import json, os, time
def write(name):
    fd = os.open(name, os.O_WRONLY | os.O_CREAT); os.write(fd, bytes(2000)); os.close(fd)
def read(name):
    fd = os.open(name, os.O_RDONLY); os.read(fd, 8192); os.close(fd)
names, times = [f"src/{n % 20 + 1}/new{n}" for n in range(2000)], {}
for title, work in {
    "create and write": write, "stat": os.stat, "open and read": read,
    "list": lambda name: os.listdir(os.path.dirname(name)),
    "rename": lambda name: os.rename(name, name + "~"),
    "remove": lambda name: os.unlink(name + "~"),
}.items():
    began = time.monotonic()
    for name in names: work(name)
    times[title] = (time.monotonic() - began) / len(names) * 1e6
print(json.dumps(times))
"""


def plain_virtiofsd(folder):
    if os.path.exists("/usr/libexec/virtiofsd"):
        return "/usr/libexec/virtiofsd", "--fd=3", "--cache=auto", f"--shared-dir={folder}"
    options = f"source={folder},cache=auto,sandbox=chroot,log_level=err"
    return "/usr/lib/qemu/virtiofsd", "--fd=3", "--rlimit-nofile=0", "-o", options


def test_against_plain_virtiofs(built, new_user, root, table):
    user = new_user(root).borrow_images(built)
    user.env["VMCTL_ACCEL"] = built.json("session", "ls")[0]["accelerator"]
    other = user.in_new_project()
    for each in user, other:
        each.host(REPOSITORY)
    subprocess.run(["chown", "-R", "1000:1000", other.project], check=True)
    session, met = user.detach(*FLAGS), []
    try:
        with peer_vm(
            user, "share", "prlimit", "--nofile=20000", *plain_virtiofsd(other.project)
        ) as peer:
            for name, job in JOBS.items():
                line = IN_GUEST.format(job)
                ours, theirs = in_turns(
                    6,
                    lambda: int(session.sh(line)) / 1e9,
                    lambda: int(peer(f"cd /run/vmctl-share; {line}")) / 1e9,
                )
                # The first `git status` reads every file, since the index is from the host.
                row = f"{name}, against plain virtiofs"
                met.append(table.compare(row, ours[1:], theirs[1:], at_most=1.3))
    finally:
        user.run("session", "stop", session.id)
    assert all(met)


def test_the_view_against_passthrough(fresh, root, table):
    user = Direct(fresh)
    user.host(REPOSITORY)
    script = user.write("../operations.py", OPERATIONS)
    example, point = user.top / "passthrough", user.mkdir(user.top / "point")
    build = f"cc -O2 -o {example} {EXAMPLE} $(pkg-config --cflags --libs fuse3)"
    subprocess.run(build, shell=True, check=True)
    subprocess.run([example, point, "-o", f"modules=subdir,subdir={user.project}"], check=True)
    try:
        ours, theirs = in_turns(
            7,
            lambda: json.loads(user.guest(f"python3 {script}").stdout),
            lambda: json.loads(subprocess.check_output(["/usr/bin/python3", script], cwd=point)),
        )
    finally:
        subprocess.run(["umount", point], check=True)
    met = [
        table.compare(
            f"the view's {name}, against libfuse's passthrough",
            *([run[name] for run in runs] for runs in (ours, theirs)),
            unit="\u00b5s",
            at_most=1,
        )
        for name in ours[0]
    ]
    assert all(met)
