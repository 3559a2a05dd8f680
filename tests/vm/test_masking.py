"""A real session reads no credential file, and what is shown of it has no secret."""

import os

TOKEN = "gh" + "p_" + os.urandom(18).hex()
PASSWORD = "pw-" + os.urandom(6).hex()
FILES = ["terraform.tfstate", ".kube/config", ".docker/config.json", ".vault-token"]


def test_nothing_leaks_in_either_direction(vmctl):
    user = vmctl.in_new_project()
    for name in FILES:
        user.write(name, "hunter2")
    script = f"cat {' '.join(FILES)}; /bin/echo {PASSWORD} $DB {TOKEN} | tee new {TOKEN}"
    flags = ["--secret", "DB@db.example.com", "--name", "masked"]
    result = user.run("start", *flags, "--", "sh", "-c", script, env={"DB": PASSWORD})
    secrets = result.stdout.split()
    assert secrets[::2] == [PASSWORD, TOKEN] and len(secrets) == 3
    assert "medium risk: [redacted: key] and 1 more: A token" in result.stderr
    assert TOKEN not in result.stderr
    for command in (["report", "-o", "-"], ["log"], ["replay"]):
        shown = user.run("session", command[0], "masked", *command[1:]).stdout
        assert shown.count("[redacted: secret]") >= 2 and "[redacted: key]" in shown, command
        assert not any(secret in shown for secret in secrets), command
