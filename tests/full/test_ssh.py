"""Forwarding, an editor's remote mode, a session's limits and containers, by OpenSSH."""

import contextlib
import socket

import pytest

import containers
from editors import Ssh
from harness import wait_until

# As a remote mode does: a script piped to a shell starts a server, which outlasts the connection.
INSTALL = b"""
echo served >/dev/shm/page
python3 -m http.server -d /dev/shm -b 127.0.0.1 8123 </dev/null >/dev/null 2>&1 &
until curl -so /dev/null localhost:8123; do sleep 1; done
echo "$PWD $KEY $SSH_AUTH_SOCK$DISPLAY"
sudo true || touch /usr/x || echo limited
"""


@pytest.fixture(scope="module")
def docker(built):
    """Needs the host's mirrors, so it comes before `internet`."""
    containers.install_docker(built, "shell")


@pytest.fixture(scope="module")
def registry(docker, internet):
    with containers.serve(internet) as registry:
        yield registry


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(process):
    try:
        yield
    finally:
        process.terminate()
        process.communicate()


def test_a_remote_mode_works_within_the_session_s_limits_and_leaves_nothing(vmctl):
    vmctl.env["KEY"] = "made-up-0123456789abcdef"
    session = vmctl.detach("--profile", "strict", "--secret", "KEY@api.test")
    ssh, host = Ssh(vmctl), f"{session.id}.vmctl"
    stand_in = session.sh("echo $KEY").strip()
    agent = vmctl.project.with_suffix(".agent")
    with running(vmctl.popen(["ssh-agent", "-D", "-a", agent])):
        wait_until(agent.exists)
        offered = [f"SSH_AUTH_SOCK={agent}", "DISPLAY=:77"]
        result = ssh.run("ssh", "-vAXT", host, data=INSTALL, env=offered)
    assert result.stdout.split() == [str(vmctl.project), stand_in, "limited"]
    assert not any(word in result.stderr for word in ("Requesting auth", "Requesting X11"))

    local, socks = free_port(), free_port()
    forwards = ["-L", f"{local}:localhost:8123", "-D", str(socks)]
    with running(vmctl.popen(ssh.words("ssh", "-N", *forwards, host))):
        curl = "curl -sS --retry 60 --retry-delay 1 --retry-all-errors --noproxy ''"
        assert vmctl.host(f"{curl} -x '' 127.0.0.1:{local}/page") == "served\n"
        assert vmctl.host(f"{curl} -x socks5://127.0.0.1:{socks} 127.0.0.1:8123/page") == "served\n"
    ssh.run("scp", f"{host}:/dev/shm/page", "../fetched")
    assert (vmctl.top / "fetched").read_text() == "served\n"

    vmctl.run("session", "stop", session.id)
    diff = vmctl.json("session", "diff", session.id)
    assert [each["path"] for each in diff["disk"] if "ssh" in each["path"]] == []
    assert [each for each in diff["findings"] if "ssh" in str(each).lower()] == []
    assert "<b>ssh</b>" in vmctl.run("session", "report", session.id, "-o", "-").stdout


def test_a_guest_without_sshd_says_what_to_do(vmctl):
    session = vmctl.detach()
    session.sh("sudo rm /usr/sbin/sshd")
    assert "openssh-server" in Ssh(vmctl).run("ssh", "last.vmctl", status=255).stderr


def test_a_login_is_inside_the_container(vmctl, registry, internet):
    vmctl.without_proxy().env["SSL_CERT_FILE"] = str(internet.ca)
    flags = "--image", containers.BUSYBOX, "--allow", containers.VIA
    vmctl.sh("true", *flags, timeout=3600)
    session = vmctl.detach(*flags)
    ssh, script = Ssh(vmctl), 'id -u; pwd; echo "$HOME $PATH"; readlink /proc/self/ns/mnt'
    assert ssh.run("ssh", "-tt", "last.vmctl", script).stdout.split() == session.sh(script).split()
    vmctl.write("../sent", "contents")
    ssh.run("rsync", "../sent", "last.vmctl:/tmp/by-rsync")
    ssh.run("scp", "../sent", "last.vmctl:/tmp/by-scp")
    assert session.sh("cat /tmp/by-*") == "contents" * 2
