"""Git's configuration goes key by key, on the mounted view with no VM."""

import pytest
from direct import Direct

USERS = """# Mine.
[core]
\trepositoryformatversion = 0 ; as git made it
\tbare = false
[remote "origin"]
\turl = https://ada:SECRET1@example.com/app.git
\tfetch = +refs/heads/*:refs/remotes/origin/*
[remote "mirror"]
\turl = https://example.org/app.git
[http "https://example.com/"]
\textraHeader = Authorization: Bearer SECRET2
[branch "main"]
\tremote = origin
\tmerge = refs/heads/main
[alias]
\tst = status
"""


@pytest.fixture
def user(fresh):
    user = Direct(fresh).mount_as_in_a_vm()
    user.host("git init -qb main; echo 1 >a; git add .; git commit -qm one")
    (user.project / ".git/config").write_text(USERS)
    return user


def held(user):
    return {path for path, change in user.changes().items() if change.get("held")}


def test_ordinary_work_leaves_nothing_to_ask(user):
    user.guest("""
        git init -q --bare up.git; git remote add up "$PWD/up.git"
        git switch -qc topic; git push -qu up topic; git branch -m topic renamed
        git branch -q --track gone main; git branch -qd gone
        git init -q new; git clone -q . copy
    """)
    assert held(user) == set()
    assert user.read(".git/config") == USERS + (
        f'[remote "up"]\n\turl = {user.project}/up.git\n'
        "\tfetch = +refs/heads/*:refs/remotes/up/*\n"
        '[branch "renamed"]\n\tremote = up\n\tmerge = refs/heads/topic\n'
    )
