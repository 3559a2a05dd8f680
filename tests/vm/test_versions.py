"""What a start does about the versions and the npm settings that a project or its user asks for."""


def test_a_start_says_once_that_the_guest_lacks_a_version(vmctl):
    vmctl.write(".nvmrc", "22\n")
    vmctl.write("go.mod", "module a\ngo 1.24\n")
    vmctl.write("pyproject.toml", 'requires-python = ">=3.9"\n')
    said = vmctl.run("start", "--", "true").stderr
    assert ".nvmrc asks for node 22, and the guest has 20." in said
    assert "go >=1.24, and the guest has none" in said and "`vmctl project init`" in said
    assert "python" not in said

    vmctl.write(".nvmrc", "lts/*\n")
    settings = vmctl.write("../npmrc", "min-release-age = 7 ; days\n//a.test/:_authToken=secret\n")
    script = "cat /usr/etc/npmrc"
    again = vmctl.run("start", "--", "sh", "-c", script, env={"npm_config_userconfig": settings})
    assert "node lts/*" in again.stderr and "go.mod" not in again.stderr
    assert "min-release-age = 7" in again.stdout and "secret" not in again.stdout
