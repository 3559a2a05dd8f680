"""Undo, redo and apply go by the values of git's refs and index, whatever their storage."""

import pytest
from churn import snapshot
from direct import Direct
from gits import commit_of, subjects, use_new_git

FIRST_COMMIT = "echo 1 >a; echo 1 >b; git add .; git commit -qm one"
REPOSITORY = f"git init -qb main; {FIRST_COMMIT}"
COMMIT = "echo 2 >a; git commit -qam two"
REFS = "git for-each-ref; git symbolic-ref HEAD"


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


def complaints(user):
    """Empty for a sound repository in which all is committed."""
    return user.host("git fsck --no-dangling 2>&1; git status -s")


def moves(refs):
    return {ref["name"]: (ref["old"], ref["new"]) for ref in refs}


def branches_with(user, commit):
    listing = f"git for-each-ref --contains {commit} --format='%(refname)' refs/heads"
    return user.host(listing).split()


def test_a_commit_is_undone_after_a_gc(user):
    user.host(f"{REPOSITORY}; git gc -q")
    one = commit_of(user, "HEAD")
    user.guest(COMMIT)
    two = commit_of(user, "HEAD")
    user.host("git gc -q")
    undone = user.restore("undo")
    assert (subjects(user), user.read("a"), complaints(user)) == (["one"], "1\n", "")
    assert moves(undone["refs"])["refs/heads/main"] == (two, one)
    assert [each["commit"] for each in undone["dropped"]] == [two]
    user.restore("redo")
    assert (subjects(user), user.read("a"), complaints(user)) == (["two", "one"], "2\n", "")


@pytest.fixture
def contested(user):
    """A review and the host have both committed on the packed branch feat. Gives the commits."""
    user.host(f"{REPOSITORY}; git branch feat; git gc -q")
    work = f"git checkout -q feat; {COMMIT}; git rev-parse HEAD; git checkout -q main"
    theirs = user.guest(work, "share=review").stdout.strip()
    user.host("git checkout -q feat; echo 2 >b; git commit -qam mine; git checkout -q main")
    user.host("git gc -q")
    return theirs, commit_of(user, "feat")


def test_a_packed_branch_that_both_moved_is_a_conflict(user, contested):
    theirs, mine = contested
    result = user.restore("apply", status=1)
    assert commit_of(user, "feat") == mine and complaints(user) == ""
    found = [(each["path"], each.get("ref")) for each in result["conflicts"]]
    assert found == [(".git/refs/heads/feat", "refs/heads/feat")]
    assert branches_with(user, theirs) == [each["name"] for each in result["branches"]] != []


def test_force_puts_the_users_commits_on_a_branch(user, contested):
    theirs, mine = contested
    result = user.restore("apply", "--force")
    assert commit_of(user, "feat") == theirs and complaints(user) == ""
    assert branches_with(user, mine) == [each["name"] for each in result["branches"]] != []


def test_a_dry_run_moves_no_ref_and_makes_no_branch(user, contested):
    before = snapshot(user.project)
    assert user.restore("apply", "--dry-run", status=1)["conflicts"]
    assert "refs/heads/feat" in moves(user.restore("apply", "--dry-run", "--force")["refs"])
    assert snapshot(user.project) == before


def test_a_reftable_repository_stays_sound(user):
    use_new_git(user).host(
        f"git init -qb main --ref-format=reftable; {FIRST_COMMIT}\n"
        "for i in $(seq 100); do git branch b$i; done"
    )
    start = user.host(REFS).splitlines()
    user.turns(
        "for i in $(seq 6); do echo guest $i >a; git commit -qam guest$i; done",
        "git branch mine",
        COMMIT,
    )
    mine = commit_of(user, "mine")
    user.restore("undo")
    assert (subjects(user), user.read("a"), complaints(user)) == (["one"], "1\n", "")
    assert sorted(user.host(REFS).splitlines()) == sorted(
        [*start, f"{mine} commit\trefs/heads/mine"]
    )


def test_a_refreshed_split_index_is_no_conflict(user):
    user.host(f"git init -qb main; git config core.splitIndex true; {FIRST_COMMIT}")
    user.guest(COMMIT)
    user.host("touch -d '1 minute ago' b; git status -s")
    user.restore("undo")
    assert (subjects(user), user.read("a"), complaints(user)) == (["one"], "1\n", "")


def test_a_reviews_commits_go_on_a_named_branch_if_the_user_has_committed(user):
    user.host(REPOSITORY)
    theirs = user.guest(f"{COMMIT}; git rev-parse HEAD", "share=review").stdout.strip()
    user.host("echo 2 >b; git commit -qam mine")
    said = user.run("session", "apply", "last", status=1)
    assert subjects(user) == ["mine", "one"]
    branches = branches_with(user, theirs)
    assert len(branches) == 1 and branches[0].startswith("refs/heads/vmctl-")
    assert branches[0].removeprefix("refs/heads/") in said.stdout + said.stderr
    user.restore("apply", status=1)
    assert branches_with(user, theirs) == branches


def test_the_guests_stash_entries_go_and_the_users_stay(user):
    stash = "echo {0} >a; git stash push -qm {0}".format
    listing = "git stash list --format=%s | sed 's/.* //'"
    user.host(f"{REPOSITORY}; {stash('before')}")
    user.turns(stash("guest1"), stash("between"), stash("guest2"))
    user.host(stash("after"))
    user.restore("undo")
    assert user.host(listing).split() == ["after", "between", "before"]
    user.restore("redo")
    assert sorted(user.host(listing).split()) == ["after", "before", "between", "guest1", "guest2"]


def test_a_folder_that_is_only_named_like_a_repository_is_ordinary(user):
    user.write("tools.git/run.sh", "start\n")
    user.guest("echo guest >tools.git/run.sh")
    diff = ("session", "diff", "last", "--only", "project")
    text = user.run(*diff).stdout
    assert "tools.git/run.sh" in text and "git's own" not in text
    assert "+guest\n" in user.run(*diff, "--patch").stdout
    change = user.changes()["tools.git/run.sh"]
    assert change["change"] == "modified" and not change.get("routine")
    user.restore("undo")
    assert user.read("tools.git/run.sh") == "start\n"


@pytest.mark.parametrize("share", ["live", "review"])
def test_the_diff_has_the_refs_that_the_guest_moved(user, share):
    user.host(f"{REPOSITORY}; git branch gone; git branch same; git gc -q")
    one = commit_of(user, "HEAD")
    two = user.turns(
        f"{COMMIT}; git rev-parse HEAD; git tag v1; git branch -qD gone",
        "git branch mine; git pack-refs --all",
        "git checkout -qb topic; git gc -q",
        settings=[f"share={share}"],
    ).strip()
    diff = ("session", "diff", "last", "--only", "project")
    refs = user.json(*diff)["refs"]
    (head,) = (ref for ref in refs if ref["name"] == "HEAD")
    assert (head["old_target"], head["new_target"]) == ("refs/heads/main", "refs/heads/topic")
    assert moves(ref for ref in refs if ref is not head) == {
        "refs/heads/main": (one, two),
        "refs/heads/gone": (one, None),
        "refs/heads/topic": (None, two),
        "refs/tags/v1": (None, two),
    }
    assert not any("repository" in ref for ref in refs)
    text = user.run(*diff).stdout.partition("project: ")[2]
    assert all(word in text for word in ("topic", "gone", "v1", two[:7])) and "mine" not in text
    user.host("rm -rf .git")
    assert user.json(*diff)["refs"] == refs


def test_the_diff_names_the_repository_of_a_ref_below_the_top(user):
    user.host(f"{REPOSITORY}; mkdir inner; cd inner; {REPOSITORY}")
    user.guest("cd inner; git branch topic")
    (ref,) = user.json("session", "diff", "last", "--only", "project")["refs"]
    assert ref["name"] == "refs/heads/topic" and ref["repository"].startswith("inner")


def test_nothing_that_the_guest_set_up_in_a_repository_is_run(user):
    """A jail would keep a mark from most places, so the program also fails, which stops git."""
    program = f"#!/bin/sh\ntouch ran .git/ran {user.top}/ran\nexit 1\n"
    user.write("program", program).chmod(0o755)
    # A repository is the guest's to configure only in the session that makes it.
    user.guest(
        f"mkdir own; cd own; {REPOSITORY}; {COMMIT}; git replace HEAD HEAD~\n"
        "for hook in reference-transaction post-index-change post-checkout pre-auto-gc; do\n"
        "    cp ../program .git/hooks/$hook\n"
        "done\n"
        "echo '* filter=own diff=own' | tee .gitattributes >.git/info/attributes\n"
        "for key in core.fsmonitor core.pager core.alternateRefsCommand filter.own.clean \\\n"
        "    filter.own.smudge diff.own.textconv; do git config $key $PWD/../program; done"
    )
    careful = "git -C own --no-replace-objects -c core.hooksPath=/dev/null -c core.fsmonitor="
    two = user.host(f"{careful} rev-parse HEAD").strip()
    user.host(f"{careful} branch mine; {careful} pack-refs --all")

    user.run("session", "diff", "last", "--only", "project", "--patch")
    for arguments in (["undo"], ["redo"], ["undo", "--force"], ["redo"]):
        done = user.finish(user.spawn("--json", "session", arguments[0], "last", *arguments[1:]))
        assert done.returncode in (0, 1) and '"conflicts"' in done.stdout, done.stderr
        assert not list(user.top.rglob("ran"))
    assert user.host(f"{careful} rev-parse main mine").split() == [two, two]

    # A later session's work in that repository goes by value, where git would run the hooks.
    user.guest(f"{careful} branch later")
    user.host(f"{careful} pack-refs --all")
    assert [each["name"] for each in user.restore("undo")["refs"]] == ["refs/heads/later"]
    assert not list(user.top.rglob("ran"))


def test_a_replace_ref_of_the_guests_hides_no_commit(user):
    """With the replacement, the guest's commit seems to be the parent of the branch `keep`."""
    user.host(f"{REPOSITORY}; git checkout -qb keep; git commit -q --allow-empty -m kept")
    user.host("git checkout -q main")
    two = user.guest(f"{COMMIT}; git rev-parse HEAD; git replace --graft keep main").stdout.strip()
    user.host("git pack-refs --all")
    assert two in [each["commit"] for each in user.restore("undo")["dropped"]]
    assert user.host("git replace -l") == ""


def test_the_users_own_hooks_are_not_run(user):
    user.host(REPOSITORY)
    user.guest(COMMIT)
    user.host("git gc -q")
    for hook in ("reference-transaction", "post-index-change"):
        user.write(f".git/hooks/{hook}", "#!/bin/sh\ntouch ran\nexit 1\n").chmod(0o755)
    user.restore("undo")
    assert subjects(user) == ["one"] and not list(user.top.rglob("ran"))


@pytest.mark.parametrize("guest_packs", ["true", "git gc -q"])
def test_redo_works_after_the_undone_commits_were_pruned(user, guest_packs):
    user.host(REPOSITORY)
    user.guest(f"{COMMIT}; {guest_packs}")
    two = commit_of(user, "HEAD")
    user.restore("undo")
    user.host("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert user.host(f"git cat-file -e {two} || echo pruned") == "pruned\n"
    user.restore("redo")
    assert (commit_of(user, "HEAD"), user.read("a"), complaints(user)) == (two, "2\n", "")


def test_undo_brings_back_commits_that_the_guest_pruned(user):
    user.host(f"{REPOSITORY}; git checkout -qb feat; {COMMIT}; git checkout -q main")
    user.guest("git branch -qD feat; git reflog expire --expire=now --all; git gc -q --prune=now")
    user.host("git branch mine; git gc -q")
    user.restore("undo")
    assert subjects(user, "feat") == ["two", "one"] and subjects(user, "mine") == ["one"]
    assert complaints(user) == ""


WRECKS = {
    "removed": "rm -rf .git 2>/dev/null || true; test ! -e .git/objects",
    "overwritten": "for f in $(find .git -type f); do\n"
    "(chmod u+w $f; echo junk >$f) 2>/dev/null || true; done; grep -q junk .git/index",
}


@pytest.mark.parametrize("wreck", WRECKS)
@pytest.mark.parametrize("storage", ["", "--ref-format=reftable", "--object-format=sha256"])
def test_a_wrecked_repository_gets_the_same_bytes_back(user, storage, wreck):
    if "reftable" in storage:
        use_new_git(user)
    user.host(f"git init -qb main {storage}; {FIRST_COMMIT}; git tag v1; git gc -q; {COMMIT}")
    start = snapshot(user.project)
    user.guest(WRECKS[wreck])
    user.restore("undo")
    assert snapshot(user.project) == start
    assert complaints(user) == ""
