"""What one of the user's branches has passes unasked, and git is flagged if it carries the rest."""

import os
import shutil

import pytest
from direct import Direct
from gits import use_new_git

BRANCHES = """
mkdir .vscode; echo main >.envrc; echo main >.vscode/tasks.json; echo 1 >a
git add -A; git commit -qm main
git checkout -qb other; echo other >.envrc; git rm -qr .vscode
mkdir -p .claude/hooks; echo hook >.claude/hooks/run; chmod +x .claude/hooks/run
ln -s ../a .claude/hooks/link; git add -A; git commit -qm other; git checkout -q main
"""
STAGE = "git update-index --add --cacheinfo 100644,$(echo {} | git hash-object -w --stdin),{}"


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


def make(user, init="", then=""):
    user.host(f"git init -qb main {init}{BRANCHES}{then}")
    return user


def held(user):
    return {path for path, change in user.changes().items() if change.get("held")}


def carried(user):
    return {
        path: change["carried_by"]
        for path, change in user.changes().items()
        if "carried-by-git" in [flag["rule"] for flag in change["flags"]]
    }


def logged(user):
    events = user.run("session", "log", "last", "--type", "file").stdout.splitlines()
    return [event for event in events if "held" in event or "taken back" in event]


@pytest.mark.parametrize(
    "init, then",
    [
        ("", "git gc -q"),
        ("--object-format=sha256", ""),
        ("--ref-format=reftable", ""),
        ("", "git config core.autocrlf true; rm .envrc; git checkout -q ."),
    ],
)
def test_a_checkout_leaves_the_hosts_tree_clean(user, init, then):
    make(use_new_git(user) if "reftable" in init else user, init, then)

    def is_clean():
        assert user.host("git status --porcelain --untracked-files=all") == ""

    def is_on_other():
        is_clean()
        assert user.read(".envrc").strip() == "other" and not (user.project / ".vscode").exists()

    user.turns("git checkout -q other", is_on_other, "git checkout -q main", is_clean, "true")
    assert (held(user), carried(user), logged(user)) == (set(), {}, [])


def test_so_it_does_for_what_hold_names_and_in_a_worktree(user):
    make(user, then="git branch more other; git worktree add -q inner more; git branch last")
    script = "git checkout -q other; git -C inner checkout -q last"
    user.guest(script, "hold=.claude/", "hold=.vscode/")
    assert user.host("git status --porcelain; git -C inner status --porcelain") == "?? inner/\n"
    assert (user.read(".envrc"), user.read("inner/.envrc")) == ("other\n", "main\n")


def test_so_it_does_for_a_mixed_file_and_in_a_submodule(user):
    add = "echo '{\"a\": %d}' >.mcp.json; git add -A; git commit -qm x"
    user.host(f"git init -qb main ../lib; cd ../lib; {BRANCHES}")
    make(user, then=f"git checkout -q other; {add % 2}; git checkout -q main; {add % 1}")
    user.host("git clone -q ../lib lib; git -C lib branch -q other origin/other")
    user.host("git submodule -q add ../lib lib; git submodule -q absorbgitdirs 2>&1")
    user.guest("git checkout -q other .mcp.json; git -C lib checkout -q other")
    assert (user.read(".mcp.json"), user.read("lib/.envrc")) == ('{"a": 2}\n', "other\n")
    assert (held(user), carried(user)) == (set(), {})


@pytest.mark.parametrize(
    "script",
    [
        "echo guest >.envrc; git commit -qam x; git checkout -q other; git checkout -q main",
        "git show origin/far:.envrc >.envrc",
        "git show other:.claude/hooks/run >.envrc",
        "git show other:.envrc >new; chmod +x new; mv new .envrc",
        "rm .envrc",
    ],
)
def test_other_content_stays_held(user, script):
    far = "git checkout -q --detach; echo far >.envrc; git commit -qam far"
    make(user, then=f"{far}; git update-ref refs/remotes/origin/far @; git checkout -q main")
    user.guest(script)
    assert user.read(".envrc") in ("main\n", "other\n") and ".envrc" in held(user)
    assert not os.access(user.project / ".envrc", os.X_OK)
    assert any(".envrc" in event for event in logged(user))


def test_a_false_tree_vouches_for_nothing(user):
    place = "| sed 's|..|.git/objects/&/|'"
    make(user).host(
        f"export GIT_INDEX_FILE=$PWD/../index; {STAGE.format('guest', '.envrc')}\n"
        f"cp -f $(git write-tree {place}) $(git rev-parse other^{{tree}} {place})"
    )
    user.guest("echo guest >.envrc")
    assert user.read(".envrc") == "main\n"


def test_only_a_branchs_file_is_removed_and_a_link_leads_to_none_of_the_guests(user):
    make(user, then="echo mine >mise.toml; echo mine >.vscode/tasks.json")
    user.guest(
        "rm mise.toml .vscode/tasks.json; echo guest >a\n"
        "mkdir -p .claude/hooks; ln -s ../../a .claude/hooks/other; echo guest >.claude/a\n"
        "git checkout -q other -- .claude/hooks"
    )
    assert user.read("mise.toml") == user.read(".vscode/tasks.json") == "mine\n"
    assert os.listdir(user.project / ".claude/hooks") == ["run"]


def test_neither_a_new_repository_nor_a_worktree_at_a_held_name_passes_anything(user):
    make(user, then="echo {} >launch.json; git rm -qr .vscode; git add -A; git commit -qm x")
    user.guest(
        "git worktree add -q --detach .vscode; git init -q new; cd new; echo guest >.envrc\n"
        "git add -A; git commit -qm x; rm .envrc; git checkout -q ."
    )
    assert {".vscode/launch.json", "new/.envrc"} <= held(user)
    assert "new/.envrc" in carried(user)


def test_an_earlier_guests_commit_passes_only_once_it_was_applied(user):
    make(user)
    user.guest("git checkout -qb side; echo guest >.envrc; git commit -qam x")
    first = user.json("session", "show", "last")["id"]
    user.guest("git checkout -q .envrc")
    assert user.read(".envrc") == "main\n" and held(user) == {".envrc"}
    user.run("session", "apply", first)
    user.host("git checkout -q main")
    user.guest("git checkout -q side")
    assert user.read(".envrc") == "guest\n" and not held(user)


def test_nor_does_one_that_was_covered_and_then_made_a_branch(user):
    make(user).guest("echo guest >.envrc; git commit -qam x; git revert --no-edit @")
    user.guest("git branch side @~")
    user.guest("git checkout -q side")
    assert user.read(".envrc") == "main\n" and carried(user) == {".envrc": ["index"]}


def test_nor_does_that_of_a_session_which_still_runs(user):
    make(user)
    second = Direct(user)
    second.point = user.mkdir(user.top / "second")
    user.turns(
        "git checkout -qb side; echo guest >.envrc; git commit -qam x",
        lambda: second.mount_as_in_a_vm().guest("git checkout -q .envrc"),
        "true",
    )
    assert user.read(".envrc") == "main\n"


@pytest.mark.parametrize(
    "script, expected",
    [
        ("echo guest >.envrc; git add .envrc", {".envrc": ["index"]}),
        (STAGE.format("guest", "b/mise.toml"), {"b/mise.toml": ["index"]}),
        ("echo guest >.envrc; git stash -q", {".envrc": ["refs/stash"]}),
        ("echo guest >mise.toml; git stash -qu", {"mise.toml": ["refs/stash"]}),
        (
            "git checkout -qb side; echo guest >.vscode/tasks.json; ln -s /etc/x out; git add -A\n"
            "git commit -qm x; git checkout -q main",
            {".vscode/tasks.json": ["refs/heads/side"], "out": ["refs/heads/side"]},
        ),
        ("mkdir h; echo guest >h/pre-push; git add h", {"h/pre-push": ["index"]}),
        # These are the user's own versions.
        ("echo 2 >a; git add -A; git commit -qm x; git tag old other~; git checkout -q other", {}),
        ("git stash -qu", {}),
    ],
)
def test_what_git_carries_is_flagged(user, script, expected):
    make(user, then="git config core.hooksPath h")
    if not expected:
        user.write(".gdbinit", "mine")
    user.guest(script)
    assert carried(user) == expected
    shutil.rmtree(user.project / ".git")
    assert carried(user) == expected


def test_it_fails_a_check_is_explained_and_shows_while_the_session_runs(user):
    def is_flagged():
        assert carried(user) == {"mise.toml": ["index"]}

    make(user).turns(STAGE.format("guest", "mise.toml"), is_flagged, "true")
    said = user.run("session", "diff", "last", "--only=project", "--fail-on=high", status=3).stdout
    assert "mise.toml (only in git: index)" in said and "`git restore`" in said
