"""What each release stored still opens. tests/releases/write made those archives."""

import json
import os
import subprocess

import pytest

from harness import CHECKOUT, Session

ARCHIVES = sorted((CHECKOUT / "tests/releases").glob("*.tar.gz"))
WRITTEN_IN = "/var/tmp/vmctl-release/project"


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def user(fresh, request):
    subprocess.run(["tar", "-C", fresh.top, "-xpf", request.param], check=True)
    subprocess.run(["chown", "-hR", "%d:%d" % fresh.account, fresh.top], check=True)
    fresh.env["VMCTL_HOME"] = str(fresh.top / "state")
    return fresh


def point_at_the_unpacked_project(user):
    """vmctl rightly refuses to undo in any folder but the very one that a session had."""
    inode, born, fraction = user.host("stat -c '%i %.9W' . | tr . ' '").split()
    for path in user.data.glob("sessions/*/share.json"):
        plan = json.loads(path.read_text().replace(WRITTEN_IN, str(user.project)))
        plan["folders"][0]["identity"] = f"{inode}-{born}.{int(fraction)}"
        path.write_text(json.dumps(plan))


def test_there_is_one_for_this_version(fresh):
    assert f"{fresh.run('--version').stdout.split()[1]}.tar.gz" in [path.name for path in ARCHIVES]


def test_definitions_and_generations(user):
    assert user.json("template", "show", "own")["packages"] == ["hello"]
    agent = user.json("agent", "show", "own")
    assert (agent["description"], agent["generation"], agent["edited"]) == ("A definition", 2, True)
    assert [layer["name"] for layer in agent["layers"]] == ["own", "own", "shell", "base"]
    assert "touch /provisioned" in agent["layers"][1]["cloud_config"]
    assert user.json("start", "own", "--dry-run", "--no-project-file")["timeout"]["value"] == 3600


def test_secrets_and_kept_files(user):
    assert [(key["name"], key["store"]) for key in user.json("secret", "ls")] == [("KEY", "file")]
    assert user.json("agent", "logout", "own", "--conversations") == {
        "name": "own",
        "logins": True,
        "conversations": True,
    }


def test_records_logs_and_recordings(user):
    shown = user.json("session", "show", "live")
    assert (shown["state"], shown["exit_code"], shown["pinned"]) == ("ended", 0, True)
    assert ("added", "changed") in [
        (entry["path"], entry["action"]) for entry in Session(user, "live").log("--type", "file")
    ]
    assert "shown" in user.run("session", "replay", "live").stdout
    checks = user.json("session", "verify", "live", "--digest", shown["digest"], status=1)["checks"]
    assert {check["name"] for check in checks if not check["ok"]} == {"disk", "image"}


def test_journals(user):
    changes = user.json("session", "diff", "live", "--only", "project")["project"]
    assert {change["path"]: change["change"] for change in changes} == {
        "added": "added",
        "link": "deleted",
        "removed": "deleted",
        "renamed": "renamed",
        "src/changed": "modified",
    }
    point_at_the_unpacked_project(user)
    user.run("session", "undo", "live")
    assert (
        user.host("cat link/changed moved removed; ls")
        == "before\nsame\ngone\nlink\nmoved\nremoved\nsrc\n"
    )
    assert os.access(user.project / "removed", os.X_OK)
    user.run("session", "redo", "live")
    user.run("session", "apply", "review")
    assert user.host("cat src/changed added renamed proposal") == "after\nnew\nsame\nproposed\n"
