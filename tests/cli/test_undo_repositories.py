"""Undo, redo and apply in the kinds and states of repository that people really have."""

import contextlib
import html
import os
import re
import signal

import pytest
from churn import snapshot
from direct import Direct, refused
from gits import commit_of, subjects, use_new_git
from harness import processes, wait_until

REPOSITORY = "git init -qb main; echo 1 >a; echo 1 >b; git add .; git commit -qm one"
COMMIT = "echo 2 >a; git commit -qam two"
UPSTREAM = f"mkdir ../up; cd ../up; {REPOSITORY}"
# Each leaves the values as they are, in other bytes.
REFRESH = "touch -d '1 minute ago' b; git status -s"
REARRANGE = f"{REFRESH}; git gc -q"
DIFF = ("session", "diff", "last", "--only", "project")


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


def complaints(user, folder="."):
    """Empty for a sound repository in which all is committed."""
    return user.host(f"cd {folder}; git fsck --no-dangling 2>&1 || echo unsound; git status -s")


def values(user, folder="."):
    return user.host(f"cd {folder}; git for-each-ref; cat .git/HEAD; git ls-files -sv")


def conflicts(result):
    return [each["path"] for each in result["conflicts"]]


def said(user, *args, status=0):
    result = user.run("session", args[0], "last", *args[1:], status=status)
    return result.stdout + result.stderr


def has_object(user, name):
    return user.host(f"git cat-file -e {name} || echo no") == ""


# What only an undo needs, and the host's git throws away.


OLD_BRANCH = (
    "export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z\n"
    f"{REPOSITORY}; git checkout -qb old; {COMMIT}; git checkout -q main\n"
    "rm -r .git/logs; git gc -q; touch -d 2020-01-01 .git/objects/pack/*"
)
STAGE = "echo staged >a; git add a; echo unstaged >a"
PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"
WHEN = pytest.mark.parametrize("when", ["after", "at once", "at the very end"])


def drop_and_collect(user, when, drop, gc):
    if when == "after":
        user.guest(drop)
        user.host(gc)
    else:
        user.turns(drop, gc, "sleep 1; echo 1 >c" if when == "at once" else "true")


@WHEN
def test_an_old_branch_comes_back_after_a_plain_gc(user, when):
    user.host(OLD_BRANCH)
    old = commit_of(user, "old")
    drop_and_collect(user, when, "git branch -qD old", "git gc -q")
    assert not has_object(user, old)
    user.restore("undo")
    assert (commit_of(user, "old"), user.host("git show old:a")) == (old, "2\n")
    assert complaints(user) == ""


@WHEN
@pytest.mark.parametrize("drop", ["git reset -q --hard", "git add a", "rm .git/index"])
def test_what_the_user_had_only_staged_comes_back_after_a_prune(user, when, drop):
    user.host(f"{REPOSITORY}; {STAGE}")
    blob = commit_of(user, ":a")
    drop_and_collect(user, when, drop, "git gc -q --prune=now")
    assert not has_object(user, blob)
    user.restore("undo")
    assert (user.host("git show :a"), user.read("a")) == ("staged\n", "unstaged\n")
    assert complaints(user) == "MM a\n"


@pytest.mark.parametrize("storage", ["", "--ref-format=reftable", "--object-format=sha256"])
@pytest.mark.parametrize(
    "work, name, drop",
    [
        (STAGE, ":a", "git reset -q --hard"),
        ("echo staged >a; git stash -q", "stash:a", "git stash drop -q"),
        (
            "git checkout -qb mine; echo staged >a; git commit -qam mine; git checkout -q main",
            "mine:a",
            "git checkout -q mine; git reset -q --hard main",
        ),
    ],
    ids=["index", "stash", "branch"],
)
def test_what_the_user_made_during_the_session_comes_back_after_a_prune(
    user, storage, work, name, drop
):
    if "reftable" in storage:
        use_new_git(user)
    user.host(f"git init -qb main {storage}; echo 1 >a; git add .; git commit -qm one")
    blob = user.host("echo staged | git hash-object --stdin").strip()
    user.turns("git tag first; sleep 0.5", work, drop, PRUNE, "true")
    assert not has_object(user, blob)
    user.restore("undo")
    assert user.host(f"git show {name}") == "staged\n"


def test_more_loose_objects_than_descriptors_all_come_back(user):
    user.host(f"{REPOSITORY}; for n in $(seq 600); do echo $n >staged-$n; done; git add .")
    start = values(user)
    user.limits = ["prlimit", "--nofile=400"]
    user.turns("git read-tree HEAD", "git gc -q --prune=now", "true")
    assert user.host("git count-objects").startswith("0 objects")
    user.restore("undo")
    assert values(user) == start
    assert "unsound" not in complaints(user)


def test_a_branch_stays_if_its_objects_cannot_be_held(user):
    def end_the_job():
        pids = [pid for pid, name in processes(user.account.uid).items() if name == "vmctl-journal"]
        assert pids
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        user.host("git branch later")

    user.host(REPOSITORY)
    user.turns("git tag one", end_the_job, refused("git branch -D later"))
    assert commit_of(user, "later") == commit_of(user, "main")


def test_object_files_that_the_host_removed_take_no_room_for_long(user):
    def pinned():
        fds = (f"/proc/{pid}/fd" for pid in processes(user.account.uid))
        return user.host(f"ls -l {' '.join(fds)} 2>/dev/null | grep /objects/ || true")

    def check():
        wait_until(lambda: "/objects/pack/" in pinned() and "(deleted)" not in pinned())

    user.host(REPOSITORY)
    user.turns("git tag one", "git gc -q", "git tag two", check, "true")


@pytest.mark.parametrize("first", ["echo 1 >c", "git branch theirs"])
def test_a_commit_of_the_hosts_survives_the_guests_removal_of_the_repository(user, first):
    user.host(REPOSITORY)
    user.turns(
        first,
        "echo 2 >b; git commit -qam mine",
        "rm -rf .git 2>/dev/null || true; test ! -e .git/objects",
    )
    user.restore("undo")
    assert (subjects(user), user.read("b"), complaints(user)) == (["mine", "one"], "2\n", "")
    assert user.host("git branch") == "* main\n"


# Conflicts.


def test_what_the_user_has_committed_is_not_unstaged(user):
    user.host(REPOSITORY)
    user.guest("echo 2 >a; git add a")
    user.host("git commit -qm mine")
    before = values(user)
    assert conflicts(user.restore("undo", status=1)) == [".git/index"]
    assert values(user) == before and user.host("git diff --cached") == ""


@pytest.mark.parametrize("force", [[], ["--force"]])
@pytest.mark.parametrize("deleted, made", [("x", "x/y"), ("x/y", "x")])
def test_a_branch_does_not_come_back_over_one_that_clashes_with_it(user, deleted, made, force):
    user.host(f"{REPOSITORY}; git branch {deleted}")
    user.guest(f"git branch -qD {deleted}; git tag v1")
    user.host(f"git checkout -qb {made}; {COMMIT}; git checkout -q main")
    before = values(user)
    result = user.restore("undo", *force, status=1)
    assert [each.get("ref") for each in result["conflicts"]] == [f"refs/heads/{deleted}"]
    assert values(user) == before and complaints(user) == ""
    user.host(f"git branch -m {made} mine")
    user.restore("undo")
    assert (subjects(user, deleted), subjects(user, "mine")) == (["one"], ["two", "one"])
    assert user.host("git tag") == ""


def test_a_branch_comes_back_in_place_of_the_guests_that_clashes_with_it(user):
    user.host(f"{REPOSITORY}; git branch x")
    start = values(user)
    user.guest("git branch -m x x/y")
    end = values(user)
    user.host(REARRANGE)
    user.restore("undo")
    assert values(user) == start
    user.restore("redo")
    assert values(user) == end


@pytest.mark.parametrize("since", ["true", REARRANGE], ids=["bytes", "values"])
def test_a_locked_index_holds_back_the_refs_too(user, since):
    user.host(REPOSITORY)
    user.guest(COMMIT)
    user.host(f"{since}; echo held >.git/index.lock")
    before = values(user)
    assert conflicts(user.restore("undo", status=1)) == [".git/index"]
    assert (values(user), user.read(".git/index.lock")) == (before, "held\n")
    user.host("rm .git/index.lock")
    user.restore("undo")
    assert (subjects(user), complaints(user)) == (["one"], "")


def test_force_moves_all_or_none_while_the_index_is_locked(user):
    user.host(REPOSITORY)
    user.guest(COMMIT)
    user.host(f"{REARRANGE}; echo held >.git/index.lock")
    before = values(user)
    text = said(user, "undo", "--force", status=1)
    assert values(user) == before, text
    assert "/target/" not in text


def test_a_branch_stays_while_another_worktree_has_it(user):
    user.host(REPOSITORY)
    user.guest(f"git checkout -qb feat; {COMMIT}; git checkout -q main")
    user.host("git worktree add -q ../other feat")
    assert conflicts(user.restore("undo", status=1)) == [".git/refs/heads/feat"]
    assert subjects(user, "feat") == ["two", "one"] and complaints(user, "../other") == ""
    user.host("git -C ../other checkout -q --detach")
    user.restore("undo")
    assert user.host("git branch") == "* main\n"


def test_a_branch_stays_while_the_user_rebases_it(user):
    """HEAD is detached meanwhile, and git needs the branch as it was in order to finish."""
    user.host(REPOSITORY)
    user.guest("git checkout -qb feat; echo 1 >c; git add c; git commit -qm c; git checkout -q -")
    user.host("echo 2 >b; git commit -qam mine; git rebase -q -x false main feat || true")
    assert conflicts(user.restore("undo", status=1)) == [".git/refs/heads/feat"]
    user.host("git rebase --continue")
    assert subjects(user, "feat") == ["c", "mine", "one"]


# The index and unfinished work.

STATES = {
    "intended": "echo 1 >new; git add -N new",
    "skipped": "git update-index --skip-worktree a",
    "assumed": "git update-index --assume-unchanged a",
    "unmerged": f"git checkout -qb feat; {COMMIT}; git checkout -q main\n"
    "echo 3 >a; git commit -qam three; git merge -q feat || true",
}


def index_of(user):
    return user.host("git ls-files -sv; git status -s; cat .git/MERGE_HEAD 2>/dev/null || true")


@pytest.mark.parametrize("state", STATES)
def test_the_users_entries_come_back_with_their_flags_and_stages(user, state):
    user.host(f"{REPOSITORY}; {STATES[state]}")
    start = index_of(user)
    user.guest("git rm -qf --cached --sparse a; echo 4 >a; git add .; git commit -qm four")
    user.host(f"{REFRESH}; echo 1 >mine; git add mine")
    user.restore("undo")
    user.host("git rm -qf mine")
    assert index_of(user) == start


@pytest.mark.parametrize("state", ["intended", "unmerged"])
def test_the_guests_flags_and_stages_go_and_come_back(user, state):
    user.host(REPOSITORY)
    start = index_of(user)
    user.guest(STATES[state])
    user.host(REARRANGE)
    end = index_of(user)
    user.restore("undo")
    assert index_of(user) == start != end
    user.host(REARRANGE)
    user.restore("redo")
    assert index_of(user) == end


def test_an_unfinished_rebase_goes_and_can_be_finished_after_a_redo(user):
    user.host(f"{REPOSITORY}; git checkout -qb feat; {COMMIT}; git checkout -q main")
    user.host("echo 3 >a; git commit -qam three")
    start = values(user)
    user.guest("git rebase -q main feat || true")
    user.restore("apply")  # The rebase's list of commands is held.
    user.host(REARRANGE)
    user.restore("undo")
    assert values(user) == start and "rebas" not in user.host("git status")
    user.restore("redo")
    user.host("echo 4 >a; git add a; GIT_EDITOR=true git rebase --continue")
    assert (subjects(user, "feat"), complaints(user)) == (["two", "three", "one"], "")


# Kinds of repository.


def test_a_first_commit_is_undone(user):
    user.host("git init -qb main; echo 1 >a; git add a")
    start = values(user)
    user.guest("echo 1 >b; git add b; git commit -qm one")
    user.host(REARRANGE)
    user.restore("undo")
    assert values(user) == start
    user.restore("redo")
    assert (subjects(user), complaints(user)) == (["one"], "")


@pytest.mark.parametrize("how", ["--depth=1", "--filter=blob:none", "--shared"])
def test_a_clone_that_lacks_objects_is_undone_by_value(user, how):
    user.host(f"{UPSTREAM}; echo 0 >a; git commit -qam zero; git config uploadpack.allowFilter 1")
    user.host(f"git clone -q {how} {'' if how == '--shared' else 'file://'}{user.top}/up .")
    start = values(user)
    user.guest(COMMIT)
    end = values(user)
    user.host(REARRANGE)
    user.restore("undo")
    assert (values(user), complaints(user)) == (start, "")
    user.restore("redo")
    assert (values(user), complaints(user)) == (end, "")


def test_a_clone_that_the_guest_deepened_stays_sound(user):
    """The host's gc writes a commit graph, which a shallow repository can't have."""
    user.host(f"{UPSTREAM}; {COMMIT}; echo 3 >a; git commit -qam three")
    user.host(f"git clone -q --depth=2 file://{user.top}/up .")
    user.guest("git fetch -q --unshallow")
    user.host("git gc -q")
    user.restore("undo")
    assert complaints(user) == ""


@WHEN
def test_history_that_the_guest_cut_off_comes_back_after_a_gc(user, when):
    user.host(f"{UPSTREAM}; {COMMIT}")
    user.host(f"git clone -q file://{user.top}/up .; touch -d 2020-01-01 .git/objects/pack/*")
    drop_and_collect(user, when, "git fetch -q --depth=1", "git gc -q")
    user.restore("undo")
    assert complaints(user) == ""
    assert subjects(user) == ["two", "one"]


def test_force_loses_no_branch_of_a_repository_that_git_cannot_read(user):
    """The user's own git is not on vmctl's PATH, and the system's has no reftables."""
    path = user.env["PATH"]
    if use_new_git(user).env["PATH"].startswith("/usr/bin:"):
        pytest.skip("the system's git reads reftables")
    user.host(REPOSITORY.replace("init", "init --ref-format=reftable"))
    user.guest(COMMIT)
    user.host("git checkout -qb mine; echo 2 >b; git commit -qam mine; git checkout -q main")
    user.restore("undo", status=1, env={"PATH": path})
    done = user.finish(user.spawn("session", "undo", "last", "--force", env={"PATH": path}))
    assert "mine" in user.host("git log --all --format=%s").split(), done.stdout + done.stderr


def test_redo_leaves_no_stub_of_a_repository_that_the_user_removed(user):
    user.host(REPOSITORY)
    user.guest(COMMIT)
    user.host("rm -rf .git")
    text = said(user, "undo", status=1) + said(user, "redo", status=1)
    assert not (user.project / ".git").exists()
    assert "/target/" not in text


def test_a_repository_that_the_guest_cloned_goes_whole_and_comes_back_sound(user):
    user.host(f"{REPOSITORY}; {UPSTREAM}")
    user.guest(f"git clone -q file://{user.top}/up inner; cd inner; {COMMIT}")
    end = values(user, "inner")
    for _ in range(2):
        user.host("cd inner; git status -s; git gc -q")
        user.restore("undo")
        assert not (user.project / "inner").exists() and complaints(user) == ""
        user.restore("redo")
        assert (values(user, "inner"), complaints(user, "inner")) == (end, "")


def test_a_repository_that_the_guest_made_stays_for_a_commit_of_the_users(user):
    user.guest(f"mkdir inner; cd inner; {REPOSITORY}")
    user.host("cd inner; echo 2 >b; git commit -qam mine")
    before = values(user, "inner")
    assert "inner/.git" in conflicts(user.restore("undo", status=1))
    assert values(user, "inner") == before
    assert user.host("cd inner; git fsck --no-dangling 2>&1") == ""


@pytest.mark.parametrize("kind", ["script", "program"])
def test_a_git_in_the_project_is_never_run(user, kind):
    """Both fail, so an undo by value that works has not run them."""
    user.host(f"{REPOSITORY}; echo bin >.git/info/exclude; mkdir bin")
    if kind == "script":
        user.write("bin/git", f"#!/bin/sh\ntouch ran {user.top}/ran\nexit 1\n").chmod(0o755)
    else:
        user.host("cp /bin/false bin/git")
    user.guest(COMMIT)
    user.host(REARRANGE)
    env = {"PATH": f"{user.project}/bin:bin:{user.env['PATH']}"}
    assert user.json(*DIFF, env=env)["refs"]
    user.restore("undo", env=env)
    assert (subjects(user), complaints(user)) == (["one"], "")
    assert not list(user.top.rglob("ran"))


# What is said.


@pytest.mark.parametrize("folder", ["tools", "tools.git", "tools/.git"])
def test_a_folder_that_passes_for_a_repository_hides_no_file(user, folder):
    user.guest(
        f"mkdir -p {folder}/objects {folder}/refs; cd {folder}\n"
        "echo 'ref: refs/heads/main' >HEAD; echo guest >run.sh"
    )
    assert f"{folder}/run.sh" in user.run(*DIFF).stdout
    # No patch can name a file below ".git".
    assert "+guest\n" in user.run(*DIFF, "--patch").stdout or folder == "tools/.git"
    user.restore("undo")
    assert not (user.project / "tools").exists() and not (user.project / folder).exists()


def test_the_report_has_the_refs_and_says_both_of_a_moved_and_changed_file(user):
    user.host(f"{REPOSITORY}; seq 100 >old; git add old; git commit -qm old")
    old = commit_of(user, "HEAD")
    user.guest("git mv old new; echo 101 >>new; git commit -qam moved; git branch '<b>x'")
    new = commit_of(user, "HEAD")
    page = user.run("session", "report", "last", "-o", "-").stdout
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())
    assert f"refs/heads/main {old} {new}" in text and f"refs/heads/<b>x none {new}" in text
    assert "renamed new from old, and modified" in text
    assert "old -> new (and modified)" in user.run(*DIFF).stdout


@pytest.fixture
def overtaken(user):
    """A review has committed on main, and so has the user, to another file."""
    user.host(REPOSITORY)
    user.guest(COMMIT, "share=review")
    user.host("echo 2 >b; git commit -qam mine")
    return user


def test_the_advice_to_merge_a_reviews_branch_works(overtaken):
    """Git refuses to merge over the files that the apply has written."""
    user = overtaken
    text = said(user, "apply", status=1)
    branch = re.search(r"refs/heads/(vmctl-\w+-main)", text)[1]
    assert "merge" in text.lower()
    if "vmctl session undo" in text[text.index("all or none"):]:
        user.restore("undo")
    user.host(f"git merge -q --no-edit {branch}")
    assert (user.read("a"), user.read("b"), complaints(user)) == ("2\n", "2\n", "")


def test_a_dry_run_names_the_branch_that_an_apply_makes(overtaken):
    user = overtaken
    before = snapshot(user.project)
    foretold = user.restore("apply", "--dry-run", status=1)
    assert snapshot(user.project) == before
    assert foretold["branches"] == user.restore("apply", status=1)["branches"] != []
