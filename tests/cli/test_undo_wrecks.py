"""Undo and apply where the guest has wrecked a repository, or a disk or journal lets them down."""

import re
import struct
import time

import pytest
from churn import snapshot
from direct import Direct

REPOSITORY = "git init -qb main; echo 1 >a; echo 1 >b; git add .; git commit -qm one"
COMMIT = "echo 2 >a; git commit -qam two"
HOSTS_COMMIT = "git commit -q --allow-empty -m host"
FILL_THE_DISK = "cat /dev/zero >fill || true; truncate -s -500K fill"
DIFF = ("session", "diff", "last", "--only", "project")
# The blob of "9\n".
OBJECT = ".git/objects/ec/635144f60048986bc560c5576355344005e6e7"
STORED_MODE = struct.pack("<II", 0o100640, 1)  # With the number of links.
BAD_OBJECTS = {
    "empty": f": >{OBJECT}",
    "false": f"cp .git/objects/$(git rev-parse HEAD:a | sed 's,..,&/,') {OBJECT}",
}


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


@pytest.fixture
def cramped(fresh, namespaces):
    with fresh.small_disk(fresh.project, "8M"):
        yield Direct(fresh).mount_as_in_a_vm()


def subjects(user, name="HEAD"):
    return user.host(f"git log --format=%s {name} --").split()


def branches(user):
    return user.host("git branch --format='%(refname:short)' 2>&1").split()


def complaints(user):
    """Empty for a sound repository in which all is committed."""
    return user.host("git fsck --no-dangling 2>&1 || echo unsound; git status -s")


def listed(user):
    """The files in the text of the diff, as {path: change}."""
    lines = re.findall(r"^  (added|deleted|modified) +(\S+)", user.run(*DIFF).stdout, re.M)
    return {path: change for change, path in lines}


def newest(user):
    return user.json("session", "ls")[0]["id"]


def test_an_undo_on_a_full_disk_moves_no_ref_and_can_be_run_again(cramped):
    user = cramped
    user.host(f"head -c 2M /dev/urandom >big; {REPOSITORY}; git gc -q")
    pack = user.host("ls .git/objects/pack/*.pack").strip()
    user.guest(f"{COMMIT}; rm -f .git/objects/pack/*")
    two = user.read(".git/refs/heads/main")
    user.host(FILL_THE_DISK)
    (conflict,) = user.restore("undo", status=1)["conflicts"]
    assert conflict["path"] == pack and "No space left" in conflict["why"]
    assert user.read(".git/refs/heads/main") == two and not (user.project / pack).exists()
    user.host("rm fill")
    user.restore("undo")
    assert (subjects(user), complaints(user)) == (["one"], "")


def test_an_apply_on_a_full_disk_moves_no_ref_and_can_be_run_again(cramped):
    user, large = cramped, ".git/lfs/objects/aa/bb/aabb"
    user.host(REPOSITORY)
    user.guest(f"mkdir -p {large[:-5]}; yes | head -c 2M >{large}; {COMMIT}", "share=review")
    user.host(FILL_THE_DISK)
    (conflict,) = user.restore("apply", status=1)["conflicts"]
    assert conflict["path"] == large and "No space left" in conflict["why"]
    assert subjects(user) == ["one"] and user.host("find .git -path '*/lfs/*' -type f") == ""
    user.host("rm fill")
    user.restore("apply")
    assert (subjects(user), complaints(user)) == (["two", "one"], "")
    assert user.read(large) == "y\n" * (1 << 20)


def test_a_junk_ref_of_an_earlier_turn_goes(user):
    user.host(REPOSITORY)
    user.turns("echo junk >.git/refs/heads/junk", HOSTS_COMMIT, "git update-ref refs/heads/x HEAD")
    assert listed(user)[".git/refs/heads/junk"] == "added"
    user.restore("undo")
    assert user.host("ls .git/refs/heads") == "main\n"
    assert (subjects(user), complaints(user)) == (["host", "one"], "")


def test_junk_in_packed_refs_hides_no_branch_of_an_earlier_turn(user):
    user.host(f"{REPOSITORY}; git gc -q")
    user.turns(
        "git branch x", f"{HOSTS_COMMIT}; git pack-refs --all", "echo junk >>.git/packed-refs"
    )
    assert listed(user)[".git/packed-refs"] == "modified"
    assert "refs/heads/x" in [ref["name"] for ref in user.restore("undo")["refs"]]
    assert (branches(user), subjects(user), complaints(user)) == (["main"], ["host", "one"], "")


def test_a_ref_that_the_guest_made_unreadable_gets_its_mode_back(user):
    user.host(f"{REPOSITORY}; git branch keep")
    user.guest("chmod 000 .git/refs/heads/keep; git branch x")
    user.host(f"git tag mine; {HOSTS_COMMIT}")
    assert listed(user)[".git/refs/heads/keep"] == "modified"
    user.restore("undo")
    assert user.host("stat -c %a .git/refs/heads/keep; git tag") == "644\nmine\n"
    assert (branches(user), subjects(user, "keep")) == (["keep", "main"], ["one"])
    assert (subjects(user), complaints(user)) == (["host", "one"], "")


@pytest.mark.parametrize("wrecked", ["refs/heads/junk", "packed-refs", "index"])
def test_an_undo_that_mends_a_wreck_lists_the_refs_and_the_dropped_commit(user, wrecked):
    one = user.host(f"{REPOSITORY}; git rev-parse HEAD").strip()
    two = user.guest(f"{COMMIT}; git rev-parse HEAD; echo junk >.git/{wrecked}").stdout.strip()
    result = user.restore("undo")
    assert (subjects(user), complaints(user)) == (["one"], "")
    assert {ref["name"]: ref["new"] for ref in result["refs"]}["refs/heads/main"] == one
    assert [each["commit"] for each in result["dropped"]] == [two]


@pytest.mark.parametrize("share", ["live", "review"])
@pytest.mark.parametrize("kind", BAD_OBJECTS)
def test_a_bad_object_is_shown_and_does_not_stay_in_the_repository(user, kind, share):
    """Git would take it for the real one, and never store that."""
    user.host(REPOSITORY)
    user.guest(f"mkdir -p .git/objects/ec; {BAD_OBJECTS[kind]}; {COMMIT}", f"share={share}")
    assert listed(user) == {"a": "modified", OBJECT: "added"}
    user.restore("undo" if share == "live" else "apply")
    assert not (user.project / OBJECT).exists()
    assert subjects(user) == (["one"] if share == "live" else ["two", "one"])
    user.host("echo 9 >c; git add c; git commit -qm mine")
    assert (user.host("git show HEAD:c"), complaints(user)) == ("9\n", "")


def test_the_diff_shows_deleted_packs_and_a_planted_merge(user):
    user.host(f"{REPOSITORY}; git gc -q")
    packs = dict.fromkeys(user.host("ls .git/objects/pack/*").split(), "deleted")
    user.guest("git rev-parse HEAD >.git/MERGE_HEAD; rm -f .git/objects/pack/*")
    assert listed(user) == {".git/MERGE_HEAD": "added", **packs}
    user.restore("undo")
    assert not (user.project / ".git/MERGE_HEAD").exists() and complaints(user) == ""


def test_the_diff_shows_no_file_of_gits_for_a_commit_and_a_gc(user):
    user.host(f"{REPOSITORY}; git gc -q")
    user.guest(f"{COMMIT}; git gc -q")
    assert listed(user) == {"a": "modified"} and "refs/heads/main" in user.run(*DIFF).stdout


def test_a_fake_repository_hides_no_file_of_a_review(user):
    user.host(REPOSITORY)
    files = ["lib/HEAD", "lib/index.js", "lib/logs/run.py", "lib/objects/a.js", "lib/yarn.lock"]
    writes = "; ".join(f"echo guest >{file}" for file in files)
    user.guest(f"mkdir -p lib/objects lib/refs lib/logs; {writes}", "share=review")
    assert set(files) <= set(listed(user))
    assert re.findall(r"^\+\+\+ b/(\S+)", user.run(*DIFF, "--patch").stdout, re.M) == files
    user.restore("apply")
    assert [user.read(file) for file in files] == ["guest\n"] * len(files)


def test_the_diff_of_a_session_that_keeps_staging_never_fails(user):
    user.host(REPOSITORY)
    loop = "until test -e stop; do i=$((i + 1)); echo $i >a; git add a; done"
    guest = user.begin(f"i=2; echo 2 >a; echo ready; {loop}")
    try:
        assert guest.stdout.readline() == b"ready\n"
        for _ in range(30):
            assert "a" in listed(user)
        assert guest.poll() is None
    finally:
        user.write("stop", "")
        user.finish(guest)


def test_force_saves_what_the_user_had_only_staged(user):
    user.host(REPOSITORY)
    user.guest("echo 2 >a; git add a")
    user.host("echo staged >a; git add a; echo 2 >a")
    user.restore("undo", "--force")
    assert complaints(user) == ""
    user.host("git gc -q --prune=now")
    (version,) = user.json("session", "versions", "last")["versions"]
    user.run("session", "versions", "last", "-o", "../old")
    assert version["path"] == ".git/index/a"
    assert user.read(f"../old/{version['number']}/.git/index/a") == "staged\n"
    user.restore("redo")
    assert user.host("git show :a") == "staged\n"


def test_force_leaves_the_users_reflog(user):
    user.host(REPOSITORY)
    user.guest(COMMIT)
    mine = user.host(f"{HOSTS_COMMIT}; git rev-parse HEAD; git reset -q --hard HEAD~").strip()
    user.restore("undo", "--force")
    assert (subjects(user), complaints(user)) == (["one"], "")
    for name in "HEAD", "main":
        assert mine in user.host(f"git log -g --format=%H {name}").split()


def test_thirty_tags_on_one_line_of_commits_get_one_branch(user):
    user.host(REPOSITORY)
    tagging = "for i in $(seq 30); do git commit -q --allow-empty -m $i; git tag v$i; done"
    user.guest(tagging, "share=review")
    user.host(HOSTS_COMMIT)
    (branch,) = user.restore("apply", status=1)["branches"]
    assert branches(user) == ["main", branch["name"].removeprefix("refs/heads/")]
    assert subjects(user, branch["name"]) == [*map(str, range(30, 0, -1)), "one"]
    assert (subjects(user), user.host("git tag")) == (["host", "one"], "")


def test_an_emptied_journal_leaves_a_repository_that_the_guest_made(user):
    user.guest(f"mkdir inner; cd inner; {REPOSITORY}")
    before = snapshot(user.project)
    user.host(f"cd {user.data}/sessions/*/journal; : >entries; : >names")
    for flags in ["--dry-run"], []:
        assert "damaged" in user.run("session", "undo", "last", *flags, status=1).stderr
    assert snapshot(user.project) == before


@pytest.mark.parametrize("share, verb", [("live", "undo"), ("review", "apply")])
@pytest.mark.parametrize("part", ["content", "block", "mode"])
def test_a_changed_byte_in_the_journal_holds_back_only_its_own_file(user, part, share, verb):
    precious = f"(seq {100000 if part == 'block' else 1}; echo precious) >a; chmod 640 a; echo 1 >b"
    plain = "echo plain >a; chmod 604 a; echo 2 >b"
    user.host(precious if share == "live" else plain)
    user.guest(plain if share == "live" else precious, f"share={share}")
    before = snapshot(user.project)["a"]
    name, mark = ("entries", STORED_MODE) if part == "mode" else ("contents", b"precious")
    # Where the file system has reflinks, a large content has a file of its own.
    paths = [*user.data.glob(f"sessions/*/journal/{name}"), *user.data.glob("*/*/journal/large*")]
    (path,) = (path for path in paths if mark in path.read_bytes())
    path.write_bytes(path.read_bytes().replace(mark, bytes([mark[0] ^ 2]) + mark[1:]))
    conflicts = user.restore(verb, status=1)["conflicts"]
    assert {each["path"] for each in conflicts} - {"."} == {"a"}
    assert (snapshot(user.project)["a"], user.read("b")) == (before, "1\n")


def test_prune_counts_a_sessions_age_from_its_last_saved_version(user):
    user.guest("echo 1 >a")
    saving = newest(user)
    user.guest("true")
    idle = newest(user)
    user.guest("echo 1 >b")
    time.sleep(3)
    user.write("a", "mine\n")
    user.run("session", "undo", saving, "--force")
    assert user.json("prune", "--older-than", "3s")["sessions"] == [idle]
    assert [each["path"] for each in user.json("session", "versions", saving)["versions"]] == ["a"]
    assert user.json("prune", "--all")["sessions"] == [saving]


def test_versions_are_not_written_into_a_folder_that_holds_files(user):
    user.guest("echo 1 >a")
    user.write("a", "mine\n")
    user.restore("undo", "--force")
    folder = user.write("../old/1/a", "precious\n").parents[1]
    before = snapshot(folder)
    assert "empty" in user.run("session", "versions", "last", "-o", folder, status=1).stderr
    assert snapshot(folder) == before


def test_even_a_quiet_run_names_the_session_its_folder_and_its_age(user):
    user.guest("echo 1 >a")
    for verb in "undo", "redo":
        said = user.run("--quiet", "session", verb, "last").stderr
        assert newest(user) in said and str(user.project) in said
        assert re.search(r"\bago\b|just now", said)


def test_undo_by_name_points_to_the_earlier_session_that_has_the_changes(user):
    user.guest("echo 1 >a", "name=task")
    earlier = newest(user)
    user.guest("true", "name=task")
    said = user.run("session", "undo", "task", status=1).stderr
    assert f"vmctl session undo {earlier}" in said and "nothing to undo" not in said
    assert user.json("session", "undo", "task", status=1)["earlier"] == earlier
    assert user.read("a") == "1\n"
    user.run("session", "undo", earlier)
    assert user.json("session", "undo", "task")["earlier"] is None
