"""A session's commits and ignored files, in great numbers."""

import pytest
from direct import Direct


@pytest.fixture
def user(fresh):
    user = Direct(fresh).mount_as_in_a_vm()
    user.host("git init -qb main; echo b >b; echo dist >.gitignore; git add -A; git commit -qm b")
    return user


def diff(user):
    return user.json("session", "diff", "last", "--only", "project")


def flagged(commit):
    return [change["path"] for change in commit["changes"] if change["flags"]]


def test_a_flood_of_files_hides_no_flagged_one(user):
    user.guest(
        "b=$(git rev-parse HEAD:b); t=$(seq 30 | sed \"s/^/100644 blob $b\t/\" | git mktree)\n"
        'for i in 1 2 3 4 5; do t=$(seq 30 | sed "s/^/40000 tree $t\t/" | git mktree); done\n'
        "t=$(printf '40000 tree %s\ta\\n100644 blob %s\tsetup.py\\n' $t $b | git mktree)\n"
        "git branch flood $(git commit-tree -p HEAD -m flood $t)",
        "unhold=**",
    )
    found = diff(user)
    assert "setup.py" in flagged(found["commits"][0])
    assert "not every file is listed" in found["unexamined"][0]


def test_a_flood_of_commits_hides_no_flagged_one(user):
    user.guest(
        "echo x >setup.py; git add -A; git commit -qm first\n"
        "git rm -q setup.py; git commit -qm gone\n"
        "{ printf 'reset refs/heads/many\\nfrom refs/heads/main\\n'; for i in $(seq 3000); do\n"
        "printf 'commit refs/heads/many\\ncommitter t <t@example.com> 1 +0000\\ndata 0\\n"
        "M 644 inline n\\ndata <<E\\n%s\\nE\\n' $i; done; } | git fast-import --quiet"
    )
    commits = diff(user)["commits"]
    assert (len(commits), flagged(commits[-1])) == (3002, ["setup.py"])


def test_many_ignored_files_are_one_fold(user):
    user.guest("echo edit >b; mkdir -p dist/in; cd dist/in; seq 3100 | xargs touch")
    folds = [change.get("fold") for change in diff(user)["project"]]
    assert folds == [None] + ["dist/"] * 3100
