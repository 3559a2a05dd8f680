"""Commands enter a container. This one is made of plain namespaces in a running session, and has no
file at all. tests/full/test_containers.py has the real ones."""

import signal

import pytest

from editors import Ssh
from terminal import Terminal

EMPTY = """
mkdir /run/box; mount -t tmpfs -o mode=755 box /run/box; cd /run/box
mkdir -p proc dev/pts dev/shm old
mount -t proc proc proc; mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx; mknod -m 666 dev/null c 1 3; mkfifo dev/never; mkdir -p ".$1"
hostname box; pivot_root . old; exec 3<>/dev/never; echo; read -r line <&3
"""
ADOPT = """
mkdir /run/vmctl/containers; /run/vmctl/lend-programs
setsid -f setpriv --bounding-set -sys_module \\
    unshare --mount --pid --uts --net --ipc --fork sh -ec "$1" box "$PWD" | head -n 1
pgrep --parent "$(pgrep -x unshare)" >/run/vmctl/containers/main
/run/vmctl/furnish-container root FROM_IMAGE=yes PATH=/opt/bin LD_LIBRARY_PATH=/old/nowhere
"""


@pytest.fixture(scope="module")
def boxed(session):
    session.exec("sudo", "sh", "-ec", ADOPT, "adopt", EMPTY)
    return session


def test_a_command_is_the_containers_and_has_the_vms_programs(boxed):
    script = """cat /proc/sys/kernel/hostname; echo $USER $HOME $FROM_IMAGE $PATH
        git init -q /tmp/new; echo '{"a": 1}' | jq .a; [ ! -e /usr/lib ]; cat /proc/1/comm
        while read -r name value; do [ $name != CapEff: ] || echo $((0x$value >> 16 & 1)); done \\
            </proc/self/status"""
    assert boxed.sh(script) == "box\nroot /root yes /opt/bin:/.vm/commands\n1\nsh\n0\n"
    assert "not found in the container" in boxed.exec("python3", status=127).stderr


def test_it_has_the_containers_terminal_and_ends_by_a_signal(boxed):
    command = "sh", "-c", "realpath /proc/self/fd/0; exec cat"
    with Terminal(boxed.user, "session", "exec", boxed.id, "--", *command) as terminal:
        terminal.expect("/dev/pts/0")
        terminal.type("\x03")
        assert terminal.wait() == 128 + signal.SIGINT


def test_an_ssh_login_is_inside_it(boxed):
    script = "cat /proc/sys/kernel/hostname; echo $FROM_IMAGE"
    assert Ssh(boxed.user).run("ssh", f"{boxed.id}.vmctl", script).stdout == "box\nyes\n"


def test_the_vm_is_still_within_reach(boxed):
    result = boxed.user.run("session", "exec", "--vm", boxed.id, "--", "cat", "/proc/1/comm")
    assert result.stdout == "systemd\n"
