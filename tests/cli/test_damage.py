"""Whatever happens to a session's stored files, no command misleads or writes a wrong byte."""

import json
import random
import shutil

import pytest

from damage import DAMAGE, drop_fields, edit_field, rewrite, ways_to_damage
from direct import Direct

LARGE = random.Random(0).randbytes(3 << 20)
BEFORE = {"edited": b"before\n" * 50, "deleted": b"gone\n" * 50, "moved": b"same\n", "large": LARGE}
SCRIPT = "echo after >edited; rm deleted; mv moved renamed; echo new >added; echo more >>large"
AFTER = {"edited": b"after\n", "renamed": b"same\n", "added": b"new\n", "large": LARGE + b"more\n"}


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def files_of(user):
    return {path.name: path.read_bytes() for path in user.project.iterdir()}


def new_session(user, *settings):
    """The user's only session, on the project as it is in BEFORE. Gives its folder."""
    shutil.rmtree(user.data / "sessions", ignore_errors=True)
    for path in user.project.iterdir():
        path.unlink()
    for name, content in BEFORE.items():
        user.write(name, content)
    user.guest(SCRIPT, "name=task", *settings)
    (folder,) = user.data.glob("sessions/*")
    return folder


def attempt(user, *args):
    return user.finish(user.spawn("session", *args))


def diff(user):
    return attempt(user, "diff", "last", "--only", "project", "--patch")


def find_faults(user, right_diff):
    """What the commands do wrong with a damaged session."""
    if attempt(user, "verify", "last").returncode != 1:
        yield "verify does not fail"
    shown = diff(user)
    if shown.returncode != 1 and (shown.returncode, shown.stdout) != (0, right_diff):
        yield "diff is wrong"
    status = attempt(user, "undo", "last").returncode
    now = files_of(user)
    for name in {*BEFORE, *AFTER, *now}:
        if now.get(name) not in (BEFORE.get(name), AFTER.get(name)):
            yield f"undo has spoilt {name}"
    if status != 1 and (status, now) != (0, BEFORE):
        yield f"undo exits with {status}, and has not restored all"


def list_cases(folder, pattern):
    cases = [
        (path.relative_to(folder), way, damage)
        for path in sorted(folder.glob(pattern))
        if path.is_file() and path.name != "lock"
        for way, damage in ways_to_damage(path).items()
    ]
    assert len(cases) >= 8
    return cases


def read_intact(user):
    user.run("session", "verify", "last")
    assert "+after" in (right_diff := diff(user).stdout)
    return right_diff


def test_each_file_of_the_session_damaged_in_each_way(user):
    """One session serves all cases, since each is put right again."""
    folder = new_session(user)
    right_diff = read_intact(user)
    faults = []
    for name, way, damage in list_cases(folder, "*"):
        whole = (folder / name).read_bytes()
        damage(folder / name)
        faults += [f"{name}, {way}: {fault}" for fault in find_faults(user, right_diff)]
        user.write(folder / name, whole)
        if files_of(user) != AFTER:
            user.run("session", "redo", "last")
    assert not faults, "\n".join(faults)
    assert read_intact(user) == right_diff


def test_each_file_of_the_journal_damaged_in_each_way(user):
    folder = new_session(user)
    right_diff = read_intact(user)
    faults = []
    for name, way, damage in list_cases(folder, "journal/**/*"):
        damage(new_session(user) / name)
        faults += [f"{name}, {way}: {fault}" for fault in find_faults(user, right_diff)]
    assert not faults, "\n".join(faults)


def test_each_file_of_a_journal_with_git_work_damaged_in_each_way(user):
    """The host's gc has taken the deleted branch, so the undo needs all that the journal has."""
    state = "git for-each-ref; git ls-files -s | md5sum; git fsck --no-dangling 2>&1"

    def new_git_session():
        shutil.rmtree(user.data / "sessions", ignore_errors=True)
        user.host(
            "rm -rf .git ./*; git init -qb main; seq 30 | split -l 1; git add .; git commit -qm 1\n"
            "git branch old $(git commit-tree -m old HEAD^{tree})"
        )
        before = user.host(state)
        user.guest("git branch -qD old; echo 2 >xaa; git commit -qam 2")
        user.host("git reflog expire --expire=now --all; git gc -q --prune=now")
        (folder,) = user.data.glob("sessions/*")
        return folder / "journal", before, user.host(state)

    faults = []
    for pattern in "moves", "objects-*.pack", "large-*":
        for way in "removed", "cut", "one byte changed":
            journal, before, after = new_git_session()
            DAMAGE[way](max(journal.glob(pattern)))
            if attempt(user, "verify", "last").returncode != 1:
                faults.append(f"{pattern}, {way}: verify does not fail")
            status = attempt(user, "undo", "last").returncode
            if (status, user.host(state)) not in ((0, before), (1, before), (1, after)):
                faults.append(f"{pattern}, {way}: undo exits with {status}, and git is wrong")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", ["entries", "contents", "sealed"])
def test_prune_keeps_a_journal_that_has_lost_a_file(user, name):
    folder = new_session(user)
    user.guest("echo newer >added")
    (folder / "journal" / name).unlink()
    assert user.json("prune", "--all")["damaged"] == [folder.name]
    assert (folder / "journal/names").exists()


LOSSES = {
    "removed": DAMAGE["removed"],
    "cut": DAMAGE["cut"],
    "edited": edit_field("project"),
    "check dropped": drop_fields("check"),
    "all checks dropped": drop_fields("check", "plan_check", "request_check"),
}


@pytest.mark.parametrize("way", LOSSES)
@pytest.mark.parametrize("name", ["session.json", "share.json"])
def test_a_damaged_record_or_plan_is_an_error_and_the_rest_is_undone(user, name, way):
    folder = new_session(user)
    LOSSES[way](folder / name)
    for command in "diff task --only project", "show task", "report task -o -", "export task -o x":
        said = user.run("session", *command.split(), status=1).stderr
        assert name in said and "remove" not in said
    (listed,) = user.json("session", "ls")
    assert (listed["name"], listed["state"]) == ("task", "damaged") and name in listed["damaged"]
    assert listed["project"] == str(user.project)
    assert name in user.run("check", status=1).stdout
    attempt(user, "undo", "task")
    assert files_of(user) == BEFORE


@pytest.mark.parametrize("name", ["session.json", "share.json"])
def test_undo_names_the_damage_that_it_goes_on_from(user, name):
    (new_session(user) / name).unlink()
    assert name in attempt(user, "undo", "task").stderr
    assert files_of(user) == BEFORE


def test_a_review_is_applied_from_the_spare_plan(user):
    (new_session(user, "share=review") / "share.json").unlink()
    attempt(user, "apply", "task")
    assert files_of(user) == AFTER


@pytest.mark.parametrize("command", ["diff task --only project", "undo task"])
@pytest.mark.parametrize("lost", ["share*.json", "share*.json journal"])
def test_with_no_plan_left_nothing_is_said_to_be_unchanged(user, lost, command):
    folder = new_session(user)
    user.host(f"cd {folder}; rm -r {lost}")
    assert "share.json is missing" in user.run("session", *command.split(), status=1).stderr
    assert files_of(user) == AFTER


@pytest.mark.parametrize("command", ["diff task --only project", "undo task"])
def test_the_record_knows_its_own_plan(user, command):
    rewrite(new_session(user) / "share.json", quota=1)
    assert "not the one" in user.run("session", *command.split(), status=1).stderr


@pytest.mark.parametrize("field", [{"sudo": False}, {"warnings": ["x"]}, {"ended": None}])
def test_the_seal_shows_an_edit_that_comes_with_a_new_check(user, field):
    rewrite(new_session(user) / "session.json", **field)
    user.run("session", "show", "task")
    checks = user.json("session", "verify", "task", status=1)["checks"]
    assert [check["name"] for check in checks if not check["ok"]] == ["record"]


@pytest.mark.parametrize("way", LOSSES)
def test_a_damaged_request_is_not_resumed(user, way):
    damage = edit_field("command") if way == "edited" else LOSSES[way]
    damage(new_session(user) / "request.json")
    assert "request.json" in user.run("session", "resume", "task", status=125).stderr


def test_an_export_verifies_without_its_request(user):
    folder = new_session(user, "env=PASSWORD=hunter2")
    assert user.json("session", "verify", "task")["uncovered"] == []
    user.run("session", "export", "task", "--full", "-o", "../x")
    (uncovered,) = user.json("session", "verify", "../x")["uncovered"]
    assert "an export leaves out" in uncovered
    # Without the salt, the digests in the export would let anyone test guesses at the password.
    salt = json.loads((folder / "request.json").read_text())["salt"]
    packed = user.host("zstd -dc ../x")
    assert len(salt) == 32 and salt not in packed and "hunter2" not in packed


def test_a_crashed_session_is_checked_too(user):
    user.guest("echo 1 >file; kill -9 $$", status=137)
    assert user.json("session", "show", "last")["state"] == "crashed"
    (record,) = user.data.glob("sessions/*/session.json")
    edit_field("sudo")(record)
    assert "has changed" in diff(user).stderr
