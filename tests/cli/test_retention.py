"""What pruning spares, on sessions that used the real view and no VM."""

import json
import os
import shutil

import pytest

from direct import Direct

CANCELLED_CALLS = """
import ctypes, sys
from ctypes import byref, c_void_p
vmctl = ctypes.CDLL(sys.argv[1])
vmctl.vmctl_client_new.restype = vmctl.g_cancellable_new.restype = c_void_p
client, cancellable = c_void_p(vmctl.vmctl_client_new(None)), c_void_p(vmctl.g_cancellable_new())
vmctl.g_cancellable_cancel(cancellable)
for name, *arguments in ("get_usage",), ("remove_session", b"last", 1), ("prune", b"0", None, 0):
    error = c_void_p()
    getattr(vmctl, "vmctl_client_" + name)(client, *arguments, cancellable, byref(error))
    print(vmctl.g_error_matches(error, vmctl.g_io_error_quark(), 19))  # G_IO_ERROR_CANCELLED
"""


def run(user, script, *settings):
    user.guest(script, *settings)
    return user.json("session", "ls")[0]["id"]


def test_prune_spares_what_would_be_missed_and_df_says_why(fresh):
    user = Direct(fresh)
    older = run(user, "echo 1 >file")
    pinned = run(user, "true")
    newest = run(user, "echo 2 >file")
    unapplied = run(user, "echo 3 >file", "share=review")
    idle = run(user, "cat file")
    assert user.json("session", "pin", pinned)["pinned"]
    user.write(user.data / "layers/0123abcd/half-built", bytes(8192))

    usage = user.json("df")
    assert [(item["kind"], item["stays"]) for item in usage["items"]] == [
        ("template", "is old, and a session needs it"),
        ("session", None),
        ("session", "has changes that were never applied"),
        ("session", "is the newest to have changed its project"),
        ("session", "is pinned"),
        ("session", None),
        ("leftover", None),
    ]
    assert usage["size"] == sum(item["size"] for item in usage["items"]) > 8192
    pruned = user.json("prune", "--all")
    assert (pruned["sessions"], pruned["held"]) == ([idle, older], 3)
    assert not (user.data / "layers/0123abcd").exists()

    for session in pinned, unapplied:
        assert "--force" in user.run("session", "rm", session, status=1).stderr
    user.run("session", "unpin", pinned)
    user.run("session", "apply", unapplied, "--yes")
    assert user.json("prune", "--all")["sessions"] == [newest, pinned]
    user.run("session", "rm", "--force", run(user, "rm file", "share=review"))
    assert user.read("file") == "3\n"


def test_nothing_is_removed_once_cancelled(fresh):
    user = Direct(fresh)
    session = run(user, "true")
    user.write(user.data / "layers/0123abcd/half-built", bytes(8192))
    library = user.program.with_name("libvmctl.so")
    calls = user.finish(user.popen(["/usr/bin/python3", "-c", CANCELLED_CALLS, library]))
    assert calls.stdout.split() == ["1", "1", "1"], calls.stderr
    assert (user.data / "layers/0123abcd").exists()
    assert user.json("prune", "--all")["sessions"] == [session]


def test_what_a_newer_vmctl_wrote_is_refused_by_name_and_left_alone(fresh):
    user = Direct(fresh)
    session = run(user, "true")
    user.run("secret", "set", "A", data=b"key")
    for path, command in [
        (f"sessions/{session}/session.json", f"session show {session}"),
        ("secrets/A.json", "secret ls"),
        ("secrets/A.json", "secret set A"),
    ]:
        text = json.dumps({**json.loads((user.data / path).read_text()), "format": 2})
        (user.data / path).write_text(text)
        said = user.run(*command.split(), data=b"other", status=1).stderr
        assert path in said and "Upgrade vmctl" in said
        user.finish(user.spawn("prune", "--all"))
        assert (user.data / path).read_text() == text


def test_a_review_whose_plan_cannot_be_read_is_spared(fresh):
    user = Direct(fresh)
    review = run(user, "echo 1 >file", "share=review")
    run(user, "echo 2 >file")
    (user.data / "sessions" / review / "share.json").write_text("{")
    assert review not in user.json("prune", "--all")["sessions"]


@pytest.mark.parametrize(
    "lost",
    [
        "session.json",
        "share.json",
        "session.json log.jsonl",
        "session.json log.jsonl share.json share-spare.json journal/entries",
    ],
)
def test_prune_holds_a_journal_that_it_cannot_account_for(fresh, lost):
    user = Direct(fresh)
    user.write("file", "precious")
    damaged = run(user, "rm file")
    folder = user.data / "sessions" / damaged
    user.run("session", "rm", run(user, "true"))
    for name in lost.split():
        (folder / name).unlink()
    left = {path: path.read_bytes() for path in user.data.rglob("*") if path.is_file()}

    pruned = user.json("prune", "--all")
    assert pruned == {"sessions": [], "damaged": [damaged], "held": 1, "leftovers": 0, "freed": 0}
    assert f"session {damaged} is damaged, and stays" in user.run("prune").stdout
    assert {path: path.read_bytes() for path in left} == left
    stays = [item["stays"] for item in user.json("df")["items"]]
    assert "is damaged" in stays and None not in stays

    user.run("session", "rm", "last", status=1)
    user.run("session", "rm", damaged, *["--force"] * ("share-spare.json" in lost))
    assert {path.parent.name for path in user.data.glob("*/*")} <= {"shared", "signing"}


def test_a_damaged_session_does_not_take_the_place_of_the_newest(fresh):
    user = Direct(fresh)
    run(user, "echo 1 >file")
    (user.data / "sessions" / run(user, "echo 2 >file") / "session.json").write_text("")
    assert user.json("prune", "--all")["sessions"] == []


def test_a_pin_outlasts_the_record(fresh):
    user = Direct(fresh)
    session = run(user, "true")
    user.run("session", "pin", session)
    (user.data / "sessions" / session / "session.json").unlink()
    assert user.json("prune", "--all")["damaged"] == [session]
    assert "is pinned" in user.run("session", "rm", session, status=1).stderr
    assert not user.json("session", "unpin", session)["pinned"]


def test_an_interrupted_removal_and_a_killed_start_are_no_damage(fresh, root):
    user = Direct(fresh)
    folder = user.data / "sessions" / run(user, "echo 1 >file")
    user.mkdir(user.data / "sessions/0123abcd/journal")
    user.write(user.data / "sessions/0123abcd/log.jsonl", '{"type": "start"}\n')
    # Only root can empty this folder, so the removal stops halfway.
    obstacle = user.write(folder / "a/file", "").parent
    os.chown(obstacle, *root)
    user.run("session", "rm", folder.name, status=1)
    assert (folder / "journal/entries").exists() and user.json("session", "ls") == []
    shutil.rmtree(obstacle)

    assert user.json("prune", "--dry-run")["leftovers"] == 2 and folder.exists()
    pruned = user.json("prune")
    assert (pruned["leftovers"], pruned["damaged"]) == (2, []) and pruned["freed"] > 0
    assert list(user.data.glob("sessions/*")) == []


def test_a_prune_that_fails_says_what_it_had_removed(fresh):
    user = Direct(fresh)
    run(user, "true")
    user.write(user.data / "agents/broken.json", "{")
    said = user.run("prune", "--all", status=1).stderr
    assert "1 session was removed" in said and "remove it" not in said
