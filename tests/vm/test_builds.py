"""Building agents, and keeping them up to date."""

import os
import shutil
import signal
import subprocess

from harness import processes, wait_until

QEMU = "/usr/bin/qemu-system-x86_64"

# As Windows saves it, and with no header line.
CLOUD_CONFIG = (
    "\ufeff"
    + """\
write_files:
  - {path: /etc/from-cloud-init, content: applied}
runcmd:
  - cd /opt
  - curl -sSf -o fetched https://far.test/
  - touch carried-over
  - [chown, agent, /opt/carried-over]
""".replace(
        "\n", "\r\n"
    )
)

DEFINITION = """\
cloud-init: config.yaml
build-allow: [far.test]
command: [sh, -c, 'cat /etc/from-cloud-init /tmp/set-up; stat -c %U /opt/carried-over; echo "$0"']
setup: |
  echo "$GIVEN" >/tmp/set-up
  [ -z "$FAIL" ] || ls /no-such-folder
env: {GIVEN: " in setup"}
"""

FAILING = """\
cloud-init: |
  runcmd:
    - echo about to fail; curl -sS http://denied.test
    - echo went on
"""


def layers(user):
    return set(os.listdir(user.data / "layers"))


def test_two_first_runs_at_once_build_once(first_runs):
    user, results = first_runs
    said = "".join(result.stderr for result in results)
    once = 0 if "VMCTL_TEST_HOME" in os.environ else 1
    for step in ("Building template", "Provisioning agent", "Saving the clean snapshot"):
        assert said.count(step) == once
    emulated = user.json("session", "ls")[0]["accelerator"] == "tcg"
    if once and "VMCTL_ACCEL" not in user.env:
        assert said.count("using emulation") == emulated
    assert user.json("agent", "build", "shell")["generation"] == 1
    assert user.json("template", "show", "base")["state"] == "ready"


def test_an_interrupted_template_build_leaves_nothing(fresh):
    def interrupt(number):
        build = fresh.spawn("template", "build", "base")
        wait_until(lambda: list(fresh.data.glob("layers/*/work/root/etc")))
        build.send_signal(number)
        return fresh.finish(build).returncode

    assert interrupt(signal.SIGINT) == 130
    assert layers(fresh) == set()
    interrupt(signal.SIGKILL)
    assert len(layers(fresh)) == 1
    wait_until(lambda: fresh.finish(fresh.spawn("prune")) and layers(fresh) == set())


def test_an_agent_is_provisioned_and_a_failing_change_keeps_nothing(built, new_user, internet):
    user = new_user().borrow_images(built).without_proxy()
    # Provisioning reaches its one host only through the proxy, and only with the company's CA.
    user.env.update(https_proxy="http://127.0.0.1:3128", SSL_CERT_FILE=str(internet.ca))
    user.write("config.yaml", CLOUD_CONFIG)
    user.run("agent", "create", "mine", "--file", user.write("a.yaml", DEFINITION))

    # Killed in the middle of its first boot, a build leaves nothing in the way of the next.
    before = processes(user.account.uid)
    build = user.spawn("agent", "build", "mine")
    wait_until(
        lambda: "qemu-system-x86" in processes(user.account.uid).values() and len(layers(user)) > 3
    )
    build.send_signal(signal.SIGKILL)
    user.finish(build)
    wait_until(lambda: processes(user.account.uid) == before)

    assert user.run("start", "mine", "--", "-x").stdout == "applied in setup\nagent\n-x\n"
    assert len(layers(user)) == 5
    result = user.run("start", "mine", "--env", "FAIL=1", status=125)
    assert "'setup' failed" in result.stderr and "no-such-folder" in result.stderr

    kept = layers(user)
    user.run("agent", "create", "mine", "--replace", "--file", user.write("a.yaml", FAILING))
    assert user.json("agent", "show", "mine")["state"] == "stale"
    said = user.run("start", "mine", status=125).stderr
    assert "cloud-config of agent 'mine' has changed" in said
    assert "step 1 of runcmd (echo about to fail; curl -sS http://denied.test) failed" in said
    assert "| about to fail" in said and "Could not resolve" in said and "went on" not in said
    assert "add denied.test to 'build-allow'" in said
    assert layers(user) == kept


def test_a_new_qemu_means_a_new_snapshot_and_spares_running_sessions(built, new_user, namespaces):
    user = new_user().borrow_images(built)
    running = user.detach("--memory", "512M")
    # As the temporary file of another start that examines QEMU: listed, and gone when it is read.
    findings = next(user.data.parent.glob("cache/qemu-*/*.xml"))
    findings.with_suffix(".xml.KNZC13").symlink_to("gone")
    upgraded = shutil.copy(QEMU, user.top / "qemu")
    subprocess.run(["mount", "--bind", upgraded, QEMU], check=True)
    try:
        result = user.run("start", "--", "echo", "hi")
    finally:
        subprocess.run(["umount", "--lazy", QEMU], check=True)
    assert result.stdout == "hi\n"
    assert "rebuilding its snapshot" in result.stderr
    assert "Provisioning" not in result.stderr and "did not restore" not in result.stderr
    assert running.sh("git --version").startswith("git version")
    user.run("session", "stop", running.id)
