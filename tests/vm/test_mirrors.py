"""Package installs from the machine's real mirrors."""

from disks import diff

APT = "sudo apt-get -o Acquire::Languages=none -o Acquire::Retries::Delay=false"
INSTALL = {
    "@npm": "cd /tmp; npm install --fetch-retries 0 --no-audit --no-update-notifier is-number",
    "@apt": f"{APT} update; {APT} install -y hello; hello",
}


def template_mirrors(user):
    template = user.json("template", "show", "base")["layer"]
    lines = (user.data / "layers" / template / "mirrors.txt").read_text().splitlines()
    return dict(line.split() for line in lines)


def test_packages_install_with_their_preset_and_not_without(vmctl):
    session = vmctl.detach()
    for preset, script in INSTALL.items():
        assert session.sh(f"sh -ec '{script}' >/dev/null 2>&1 || echo failed") == "failed\n"
        vmctl.run("session", "allow", session.id, preset)
        session.sh(script)
    assert session.sh("ls /tmp/node_modules; hello") == "is-number\nHello, world!\n"
    for request, status in ("GET", 0), ("PUT", 1):
        for url in map(template_mirrors(vmctl).get, ["npm", "apt"]):
            check = "policy", "check", f"{request} {url}", "--allow", "@npm", "--allow", "@apt"
            vmctl.run(*check, status=status)
    vmctl.run("session", "stop", session.id)
    packages = diff(vmctl, session.id, "--fail-on", "high")["packages"]
    assert [(each["change"], each["name"]) for each in packages] == [("installed", "hello")]


def test_npms_default_registry_brings_yarns_when_it_is_named(vmctl):
    default = template_mirrors(vmctl)["npm"]
    check = "policy", "check", "GET registry.yarnpkg.com/a", "--allow", "@npm"
    vmctl.run(*check, env={"npm_config_registry": default.upper().rstrip("/")})
    vmctl.run(*check, env={"npm_config_registry": "https://npm.test"}, status=1)
