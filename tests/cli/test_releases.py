"""What each release stored still opens. tests/releases/write made those archives."""

import json
import os
import subprocess

import pytest

from damage import DAMAGE, flip_a_byte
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


def test_a_seal_says_what_it_does_not_cover(user):
    uncovered = user.json("session", "verify", "live", status=1)["uncovered"]
    assert [text.split()[1] for text in uncovered] == ["record's", "list", "request"]
    shown = user.run("session", "verify", "live", status=1).stdout
    page = user.run("session", "report", "live", "-o", "-").stdout
    assert "Not covered" in shown and all(text in shown for text in uncovered)
    assert uncovered[1] in page


def folder_of(user, session):
    return user.data / "sessions" / user.json("session", "show", session)["id"]


def test_a_record_is_held_to_all_that_the_log_says(user):
    record = folder_of(user, "live") / "session.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "sudo": False}))
    checks = user.json("session", "verify", "live", status=1)["checks"]
    assert "record" in {check["name"] for check in checks if not check["ok"]}
    assert "disagrees" in user.run("session", "diff", "live", "--only", "project", status=1).stderr


@pytest.mark.parametrize("command", ["diff live --only project", "undo live"])
@pytest.mark.parametrize("name", ["share.json", "journal/entries", "journal/contents"])
def test_damage_is_an_error(user, name, command):
    point_at_the_unpacked_project(user)
    path = folder_of(user, "live") / name
    whole = path.read_bytes()
    for damage in DAMAGE.values():
        user.write(path, whole)
        damage(path)
        # Nothing holds a share of 0.1.0 to its bytes.
        if name != "share.json" or damage is not flip_a_byte:
            assert "backup" in user.run("session", *command.split(), status=1).stderr
            assert user.host("cat src/changed added") == "after\nnew\n"


def test_a_session_whose_record_is_lost_is_still_undone(user):
    point_at_the_unpacked_project(user)
    (folder_of(user, "live") / "session.json").unlink()
    assert user.json("prune", "--all")["sessions"] == []
    user.finish(user.spawn("session", "undo", "live"))
    assert user.host("cat src/changed removed") == "before\ngone\n"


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
