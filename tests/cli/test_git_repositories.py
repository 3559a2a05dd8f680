"""New repositories, worktrees and submodules, on the mounted view with no VM."""

import pytest
from churn import snapshot
from direct import Direct
from git_ways import check_case, prepare, waiting

PLANT = "mkdir -p {0}; printf '[core]\\n\\tpager = evil\\n' >{0}/config\n"
PLANT += "mkdir -p {0}/objects {0}/refs\n"
HEAD = "echo 'ref: refs/heads/main' >{0}/HEAD\n"


@pytest.fixture
def user(fresh):
    return prepare(fresh)


@pytest.mark.parametrize(
    "case",
    "worktree worktree-outside users-worktree-removed submodule-moved users-clone-removed".split(),
)
def test_it_arrives_working_and_can_be_undone(user, case):
    check_case(user, case)


def test_a_worktree_stays_whole_with_the_users_commit(user):
    user.guest("git worktree add -q w")
    user.host("git -C w commit -qm mine --allow-empty")
    user.restore("undo", status=1)
    assert user.host("git -C w log -1 --format=%s; git -C w branch --show-current") == "mine\nw\n"


def test_a_worktree_goes_though_the_user_has_worked_elsewhere(user):
    user.guest("git worktree add -q w")
    user.host("touch w/p; git -C w status; git commit -qm mine --allow-empty")
    user.restore("undo")
    assert user.host("git worktree list | wc -l; git branch --list w; ls") == "1\nlib\nmine\np\n"
    user.restore("redo")
    assert user.host("git -C w status --porcelain --branch") == "## w\n"


def test_what_an_earlier_guest_planted_becomes_no_repository(user):
    user.guest(
        PLANT.format("a.git/s")
        + PLANT.format("b")
        + "mkdir b/worktrees; mkdir -p c/objects c/refs c/info; echo '*' >c/info/exclude\n"
        + "git init -q --bare node_modules/d; git push -q node_modules/d main\n"
        + "git -C node_modules/d worktree add -q ../w; rm node_modules/d/HEAD node_modules/w/.git"
    )
    user.guest(
        "".join(HEAD.format(folder) for folder in ("a.git/s", "b", "c"))
        + PLANT.format("node_modules/d")
        + "mkdir b/worktrees/w x; echo $PWD/x/.git >b/worktrees/w/gitdir\n"
        + "echo ../.. >b/worktrees/w/commondir\n"
        + HEAD.format("b/worktrees/w")
    )
    assert {"a.git/s/HEAD", "b/HEAD", "c/HEAD", "node_modules/d/config"} <= waiting(user)
    assert not (user.project / "b/worktrees/w/commondir").exists()


def test_a_submodules_changes_cant_be_hidden(user):
    user.guest("""
        cp -r lib other; git config -f .git/modules/lib/config core.worktree ../../../other
        echo 2 >lib/l; rm lib/.git
    """)
    assert " M lib\n" in user.host("git status --porcelain")
    user.guest("git submodule -q deinit -f lib; echo 3 >lib/l")
    assert waiting(user) == {"lib/l"}


def test_a_removed_clone_leaves_the_users_hook_and_credential(user):
    user.host("echo true >mine/.git/hooks/pre-push; git -C mine config http.extraHeader SECRET")
    user.guest("rm -rf mine")
    assert user.host("find mine -type f | sort") == "mine/.git/config\nmine/.git/hooks/pre-push\n"
    user.restore("apply")
    assert user.read("mine/.git/config") == "[http]\n\textraHeader = SECRET\n"


def test_the_script_of_a_filter_is_held(user):
    user.host("echo cat >tidy; git config filter.x.clean 'sh tidy --quiet'")
    user.guest("echo evil >tidy; echo 2 >p")
    assert waiting(user) == {"tidy"}


@pytest.mark.parametrize("share", ["live", "review"])
def test_a_removed_clone_that_the_user_has_used_since_stays_whole(user, share):
    user.guest("rm -rf mine", f"share={share}")
    if share == "live":
        user.restore("undo")
    user.host("cd mine; git tag kept $(git commit-tree -p HEAD -m mine 'HEAD^{tree}')")
    result = user.restore("redo" if share == "live" else "apply", "--force", status=1)
    assert [conflict["path"] for conflict in result["conflicts"]] == ["mine/.git"]
    assert user.host("cd mine; git fsck --no-dangling; git log -1 --format=%s kept") == "mine\n"


def test_a_plain_repository_comes_back_after_rm_rf(fresh):
    user = Direct(fresh)
    user.host("git init -q; echo 1 >a; git add a; git commit -qm one; git gc -q")
    start = snapshot(user.project)
    for script in ("rm -rf .git", "rm -rf .git; git init -q; git add a; git commit -qm two"):
        user.guest(script)
        user.restore("undo")
        assert snapshot(user.project).items() >= start.items()
        assert user.host("git fsck --no-dangling; git log --format=%s; git status -s") == "one\n"
