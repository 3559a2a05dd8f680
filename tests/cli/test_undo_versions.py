"""Undo and apply lose no version of a file, and the journal stores none twice."""

import filecmp
import re
import subprocess

import pytest
from churn import snapshot
from direct import Direct

MB = 1 << 20


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def newest(user):
    return user.json("session", "ls")[0]["id"]


def size_of_last(user):
    return user.json("session", "show", "last")["size"]


def versions(user):
    """What `session versions` writes out, as (path, content), in the order of their numbers."""
    listed = user.json("session", "versions", "last")["versions"]
    folder = user.top / "versions"
    user.host(f"rm -rf {folder}")
    user.run("session", "versions", "last", "-o", folder)
    found = []
    for each in sorted(listed, key=lambda each: each["number"]):
        content = (folder / str(each["number"]) / each["path"]).read_text()
        assert each["size"] == len(content)
        found.append((each["path"], content))
    return found


@pytest.fixture
def moved_twice(user):
    """Two sessions have moved the same files. Gives the first state, and the sessions."""
    user.host("mkdir inbox; for i in 1 2 3; do echo photo $i >inbox/$i; done")
    start = snapshot(user.project)
    user.guest("mkdir by-year; mv inbox/* by-year")
    older = newest(user)
    user.guest("mkdir by-place; mv by-year/* by-place")
    return start, older, newest(user)


def test_files_that_a_later_session_moved_are_left_to_that_one(user, moved_twice):
    start, older, newer = moved_twice
    conflicts = user.json("session", "undo", older, status=1)["conflicts"]
    later = [each for each in conflicts if each["conflict"] == "later"]
    assert later and all(newer in each["why"] for each in later)
    assert user.host("find . -type f | sort") == "./by-place/1\n./by-place/2\n./by-place/3\n"
    assert newer in user.run("session", "undo", older, status=1).stdout

    user.run("session", "undo", newer)
    assert user.host("find . -type f | sort") == "./by-year/1\n./by-year/2\n./by-year/3\n"
    user.run("session", "undo", older)
    assert snapshot(user.project) == start


def test_a_later_session_stands_in_the_way_only_of_its_own_files_and_until_forced(user):
    user.host("echo start >both; echo start >one")
    user.guest("echo older >both; echo older >one")
    older = newest(user)
    user.guest("echo newer >both; echo newer >other")
    (conflict,) = user.json("session", "undo", older, status=1)["conflicts"]
    assert (conflict["path"], conflict["conflict"]) == ("both", "later")
    assert newest(user) in conflict["why"]
    assert user.host("cat both one other") == "newer\nstart\nnewer\n"
    user.run("session", "undo", older, "--force")
    assert user.host("cat both one other") == "start\nstart\nnewer\n"


@pytest.mark.parametrize("share", ["live", "review"])
def test_each_verb_names_the_session_its_folder_and_its_age(user, share):
    user.guest("echo 1 >a", f"share={share}")
    for verb in ["apply"] * (share == "review") + ["undo", "undo", "redo"]:
        done = user.run("session", verb, "last")
        said = done.stdout + done.stderr
        assert newest(user) in said and str(user.project) in said, said
        assert re.search(r"\bago\b|just now", said), said


def test_undo_of_an_apply_gives_what_that_apply_replaced(user):
    user.write("f", "start\n")
    user.guest("echo guest >f", "share=review")
    user.write("f", "mine\n")
    user.restore("apply", "--force")
    user.restore("undo")
    assert user.read("f") == "mine\n"
    user.write("f", "start\n")
    user.restore("apply")
    assert user.read("f") == "guest\n"
    user.restore("undo")
    assert user.read("f") == "start\n"
    assert ("f", "mine\n") in versions(user)


def test_each_version_that_force_replaced_can_be_had_back(user):
    user.write("d/f", "start\n")
    user.guest("echo guest >d/f")
    edits = [("d/f", "first edit\n"), ("d/f", "the second edit\n")]
    for edit in edits:
        user.write(*edit)
        user.restore("undo", "--force")
        assert user.read("d/f") == "start\n"
    assert [each for each in versions(user) if each in edits] == edits
    assert "d/f" in user.run("session", "versions", "last").stdout
    assert user.host("find . -type f; cat d/f") == "./d/f\nstart\n"


def test_a_session_that_was_never_undone_has_replaced_no_version(user):
    user.write("f", "start\n")
    user.guest("echo guest >f")
    user.restore("undo", "--dry-run")
    assert user.json("session", "versions", "last")["versions"] == []


def test_a_file_that_was_moved_and_changed_says_both(user):
    user.host("for f in cut chmod same; do head -c 50000 /dev/urandom >$f.jpg; done")
    start = snapshot(user.project)
    user.guest("mkdir to; mv *.jpg to; truncate -s 100 to/cut.jpg; chmod +x to/chmod.jpg")
    found = {p: (c["change"], c.get("modified", False)) for p, c in user.changes().items()}
    assert found == {
        "to/cut.jpg": ("renamed", True),
        "to/chmod.jpg": ("renamed", True),
        "to/same.jpg": ("renamed", False),
    }
    lines = user.run("session", "diff", "last", "--only", "project").stdout.splitlines()
    for path, (_, modified) in found.items():
        (line,) = (line for line in lines if path in line)
        assert "renamed" in line and bool(re.search("changed|modified", line)) == modified
    user.restore("undo")
    assert snapshot(user.project) == start


@pytest.fixture
def cramped(user, namespaces):
    """With about 24M to spare for the journal."""
    state = user.mkdir(user.top / "state")
    user.env["VMCTL_HOME"] = str(state)
    with user.small_disk(state, "600M"):
        yield user


def test_a_file_that_cannot_be_saved_does_not_block_the_others(cramped):
    user = cramped
    user.write("a", "start\n")
    user.guest("rm a; head -c 40M /dev/urandom >big; sha1sum big >../../sum")
    done = user.finish(user.spawn("session", "undo", "last"))
    said = done.stdout + done.stderr
    assert user.host("cat a || true") == "start\n", said
    assert done.returncode == 1 and "big" in said and re.search("space|room", said), said
    user.host("sha1sum -c ../sum")

    subprocess.run(["mount", "-o", "remount,size=700M", user.env["VMCTL_HOME"]], check=True)
    user.restore("undo")
    assert user.host("ls") == "a\n"
    user.restore("redo")
    user.host("sha1sum -c ../sum; test ! -e a")


def test_a_file_too_big_to_keep_is_undone_in_turn(user):
    """The end of a session keeps no copy of a file over 256M."""
    try:
        user.guest(f"yes | head -c {256 * MB + 1} >big")
        older = newest(user)
        user.guest("echo more >>big")
        user.restore("undo")
        assert (user.project / "big").stat().st_size == 256 * MB + 1
        user.run("session", "undo", older)
        assert user.host("ls") == ""
    finally:
        user.host(f"rm -rf big {user.data}")


def test_appending_in_turn_does_not_multiply_the_journal(user):
    user.host("head -c 20M /dev/urandom >log; cp log ../start")
    user.turns(*["echo guest >>log", "echo host >>log"] * 20, "echo guest >>log")
    assert size_of_last(user) < 50 * MB
    user.host("cp log ../end")
    assert [each["path"] for each in user.restore("undo")["kept"]] == ["log"]
    assert user.host("head -c -6 ../end | cmp - log && echo same") == "same\n"
    user.restore("undo", "--force")
    assert filecmp.cmp(user.project / "log", user.top / "start", shallow=False)
    assert size_of_last(user) < 50 * MB


@pytest.mark.parametrize("size, count", [(2 * MB, 20), (20000, 500)])
def test_the_same_bytes_in_many_files_are_stored_once(user, size, count):
    copies = f"for i in $(seq {count}); do cp {{0}} {{0}}-$i; done".format
    user.host(f"for f in old new; do head -c {size} /dev/urandom >$f; done; {copies('old')}")
    start = snapshot(user.project)
    user.guest(f"{copies('new')}; rm old-*")
    end = snapshot(user.project)
    # Two contents, and generous room for each file's entries.
    bound = 3 * size + 2 * count * 1500 + 100000
    assert size_of_last(user) < bound
    for _ in range(2):
        user.restore("undo")
        assert snapshot(user.project) == start
        user.restore("redo")
        assert snapshot(user.project) == end
    assert size_of_last(user) < 2 * bound


@pytest.mark.parametrize("paths", [["a"], []])
def test_an_undo_takes_back_only_what_an_apply_changed(user, paths):
    user.host("echo 1 >a; echo 1 >b")
    user.guest("echo 2 >a; echo 2 >b; echo new >c", "share=review")
    user.host("echo 2 >b; echo new >c")
    user.restore("apply", *paths)
    assert [each["path"] for each in user.restore("undo")["changed"]] == ["a"]
    assert user.host("cat a b c") == "1\n2\nnew\n"
