"""Package installs from the machine's real mirrors."""

from disks import diff

INSTALL = {
    "@npm": "cd /tmp; npm install --fetch-retries 0 --no-audit --no-update-notifier is-number",
    "@apt": "sudo apt-get -o Acquire::Languages=none update; sudo apt-get install -y hello; hello",
}


def test_packages_install_with_their_preset_and_not_without(vmctl):
    session = vmctl.detach()
    for preset, script in INSTALL.items():
        assert session.sh(f"sh -ec '{script}' >/dev/null 2>&1 || echo failed") == "failed\n"
        vmctl.run("session", "allow", session.id, preset)
        session.sh(script)
    assert session.sh("ls /tmp/node_modules; hello") == "is-number\nHello, world!\n"
    vmctl.run("session", "stop", session.id)
    packages = diff(vmctl, session.id, "--fail-on", "high")["packages"]
    assert [(each["change"], each["name"]) for each in packages] == [("installed", "hello")]
