"""Which session `last` means, on sessions that used the real view and no VM."""

import pytest

from direct import Direct


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def add_file(user, folder, name):
    """In a session of that name."""
    user.guest(f"echo 1 >{name}", f"project={user.mkdir(folder)}", f"name={name}")


def last(user, folder):
    undone = user.json("session", "undo", "last", "--dry-run", cwd=folder)["session"]
    shown = user.json("session", "show", "last", cwd=folder)
    assert shown["id"] == undone
    return shown["name"]


def test_a_project_has_its_subfolders_and_worktrees(user):
    tree = user.top / "elsewhere"
    user.host(f"git init -q; git commit -q --allow-empty -m 1; git worktree add -q {tree}")
    add_file(user, user.project / "docs", "below")
    assert last(user, user.mkdir(user.project / "src")) == "below"
    add_file(user, user.project, "main")
    add_file(user, tree, "try")
    add_file(user, user.top / "other", "other")
    assert last(user, user.project) == "try"
    assert last(user, user.project / "docs") == "below"
    add_file(user, user.project, "again")
    assert last(user, tree) == "try"


@pytest.mark.parametrize("command", ["undo", "redo", "apply", "rm", "resume"])
def test_another_projects_session_is_never_changed(user, command):
    add_file(user, user.home / "a", "one")
    add_file(user, user.home / "b", "two")
    user.host("git init -q ~; mv ~/a ~/renamed")
    for folder in user.home / "renamed", user.home:
        status = 125 if command == "resume" else 1
        said = user.run("session", command, "last", cwd=folder, status=status).stderr
        assert "in place of `last`" in said
    assert user.json("session", "show", "last", cwd=user.home / "renamed")["name"] == "two"
    assert (user.home / "b/two").exists()


def test_a_parent_folder_stands_for_its_only_project(user):
    add_file(user, user.project / "a", "one")
    add_file(user, user.top / "other", "two")
    assert last(user, user.project) == "one"


@pytest.mark.parametrize("lost", ["session.json", "*.json *.jsonl"])
def test_a_damaged_session_is_not_passed_over(user, lost):
    add_file(user, user.project, "older")
    add_file(user, user.project, "newer")
    newer = user.json("session", "show", "newer")["id"]
    user.host(f"cd {user.data}/sessions/{newer}; rm {lost}")
    assert newer in user.run("session", "show", "last", status=1).stderr
    user.finish(user.spawn("session", "undo", "last"))
    assert (user.project / "older").exists()
    assert (user.project / "newer").exists() == (lost != "session.json")
