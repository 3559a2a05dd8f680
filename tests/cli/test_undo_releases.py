"""Sessions of 0.1.0 in a git repository. tests/releases/git/write made them, and says what they
did. Their journals have only those of git's files that the guest changed."""

import json
import struct
import subprocess

import pytest
from direct import Direct
from disks import START
from harness import CHECKOUT

ARCHIVE = CHECKOUT / "tests/releases/git/0.1.0.tar.gz"
REFRESH = "touch -d '1 minute ago' b; git status -s"
# In an entry of format 1, which its path follows.
ENTRY_SIZE, PATH_SIZE, INODE_AFTER, CTIME_AFTER = 240, 4, 144, 200


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def identity(user, folder):
    inode, born, fraction = user.host(f"stat -c '%i %.9W' {folder} | tr . ' '").split()
    return f"{inode}-{born}.{int(fraction)}"


def unpack(user, case):
    """With the files' times, and as if the session had run in this very folder."""
    subprocess.run(
        ["tar", "-C", user.top, "--strip-components=1", "-xpf", ARCHIVE, case], check=True
    )
    subprocess.run(["chown", "-hR", "%d:%d" % user.account, user.top], check=True)
    user.env["VMCTL_HOME"] = str(user.top / "state")
    (folder,) = user.data.glob("sessions/*")
    for path in folder.glob("*.json"):
        path.write_text(path.read_text().replace(f"/var/tmp/vmctl-release/{case}", str(user.top)))
    plan = json.loads((folder / "share.json").read_text())
    plan["folders"][0]["identity"] = identity(user, user.project)
    plan["kept_in"] = identity(user, folder)
    (folder / "share.json").write_text(json.dumps(plan))
    # The release's mount-view wrote only a few of the fields that its supervisor always did.
    record = {"id": folder.name, **START, "ports": [], "denied": [], "warnings": []}
    record.update(json.loads((folder / "session.json").read_text()))
    (folder / "session.json").write_text(json.dumps(record))
    return folder


def point_at_the_unpacked_files(user, entries):
    """Until it is sealed, a journal knows what the guest left only by inode and times."""
    data, at = bytearray(entries.read_bytes()), 0
    while at < len(data):
        end = at + ENTRY_SIZE + struct.unpack_from("<I", data, at + PATH_SIZE)[0]
        name = data[at + ENTRY_SIZE : end].decode()
        path = user.top / name
        if path.is_file():
            status = path.stat()
            struct.pack_into("<Q", data, at + INODE_AFTER, status.st_ino)
            struct.pack_into("<qq", data, at + CTIME_AFTER, *divmod(status.st_ctime_ns, 10**9))
        at = end
    entries.write_bytes(data)


def subjects(user, name="HEAD"):
    return user.host(f"git log --format=%s {name} --").split()


def state(user):
    """The commits, the file that the guest changed, and whatever is unsound or not committed."""
    complaints = user.host("git fsck --no-dangling 2>&1 || echo unsound; git status -s")
    return subjects(user), user.read("a"), complaints


BEFORE, AFTER = (["one"], "1\n", ""), (["two", "one"], "2\n", "")


def conflicts(result):
    return [each["path"] for each in result["conflicts"]]


@pytest.mark.parametrize(
    "since", [REFRESH, "git checkout -qb peek; git checkout -q main"], ids=["status", "checkout"]
)
def test_a_commit_is_undone_after_the_host_has_looked_around(user, since):
    unpack(user, "live")
    user.host(since)
    assert state(user) == AFTER
    assert [ref["name"] for ref in user.restore("undo")["refs"]] == ["refs/heads/main"]
    assert state(user) == BEFORE
    user.restore("redo")
    assert state(user) == AFTER


def test_a_commit_is_a_conflict_after_a_gc(user):
    unpack(user, "live")
    user.host("git gc -q")
    before = user.host("git for-each-ref; git ls-files -s")
    whys = {each["path"]: each["why"] for each in user.restore("undo", status=1)["conflicts"]}
    assert "repacked" in whys[".git/refs/heads/main"]
    assert user.host("git for-each-ref; git ls-files -s") == before
    assert ".git/refs/heads/main" in conflicts(user.restore("undo", status=1))


def test_a_review_does_not_cover_a_packed_branch_that_the_user_has_moved(user):
    unpack(user, "packed")
    user.host("git branch -f feat $(git commit-tree -p feat -m mine HEAD^{tree}); git gc -q")
    result = user.restore("apply", status=1)
    assert conflicts(result) == [".git/refs/heads/feat"]
    (branch,) = result["branches"]
    assert subjects(user, "feat") == ["mine", "one"]
    assert (subjects(user, branch["name"]), state(user)) == (["guest", "one"], BEFORE)


def test_a_review_is_applied_after_a_status(user):
    unpack(user, "review")
    user.host(REFRESH)
    assert state(user) == BEFORE
    user.restore("apply")
    assert state(user) == AFTER


def test_a_forced_apply_keeps_the_users_commit_on_a_branch(user):
    unpack(user, "review")
    user.host("echo mine >b; git commit -qam mine")
    (branch,) = user.restore("apply", "--force")["branches"]
    assert (subjects(user), subjects(user, branch["name"])) == (["two", "one"], ["mine", "one"])
    assert (user.read("a"), user.read("b")) == ("2\n", "mine\n")


def test_a_crashed_session_is_undone_and_redone(user):
    journal = unpack(user, "crashed") / "journal"
    assert not (journal / "sealed").exists()
    point_at_the_unpacked_files(user, journal / "entries")
    shown = user.run("session", "diff", "last", "--only", "project").stdout
    assert "modified a\n" in shown and "1 git ref moved" in shown and ".git/" not in shown
    user.host(REFRESH)
    user.restore("undo")
    assert state(user) == BEFORE
    user.restore("redo")
    assert state(user) == AFTER


def test_what_a_forced_undo_of_the_release_saved_is_listed_and_comes_back(user):
    unpack(user, "forced")
    assert (subjects(user), user.read("a")) == (["one"], "1\n")
    versions = {each["path"]: each for each in user.json("session", "versions", "last")["versions"]}
    assert {"a", ".git/index", ".git/refs/heads/main"} <= set(versions)
    user.run("session", "versions", "last", "-o", "../old")
    assert user.read(f"../old/{versions['a']['number']}/a") == "mine\n"
    user.restore("redo")
    assert state(user) == (["mine", "two", "one"], "mine\n", "")


def test_the_commits_are_read_from_the_repository(user):
    unpack(user, "live")
    (commit,) = user.json("session", "diff", "last", "--only", "project")["commits"]
    assert (commit["subject"], commit["changes"][0]["path"]) == ("two", "a")
    user.host("git reset -q --hard feat; git reflog expire --expire=now --all; git prune")
    found = user.json("session", "diff", "last", "--only", "project")
    assert found["commits"] == [] and "commits may be missing" in found["unexamined"][0]
