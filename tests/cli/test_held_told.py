"""What the summary, the log and the report say of refusals, and of changes that were taken back."""

import json

import pytest

from direct import Direct, refused

REPOSITORY = "git init -qb main; echo 1 >a; git add .; git commit -qm one"


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


def summary(user):
    result = user.finish(user.popen([user.checkout / "build/tests/show-summary", "last"]))
    assert result.returncode == 0, result.stderr
    return result.stderr


def logged(user, action):
    lines = user.run("session", "log", "last", "--type", "file", "--json").stdout.splitlines()
    return {e["path"]: e.get("reason") for e in map(json.loads, lines) if e["action"] == action}


def report(user):
    user.run("session", "report", "last", "-o", "../report.html")
    return user.read("../report.html")


def test_what_the_guest_took_back_is_told(user):
    user.host(f"echo mine >.mcp.json; {REPOSITORY}")
    user.guest(
        """
        seq 2100 | xargs touch; seq 2100 | xargs rm
        mkdir .vscode; echo run >.vscode/tasks.json; rm -r .vscode
        echo run >.mcp.json; echo mine >.mcp.json
        exec 3>.nvim.lua; echo run >&3; rm .nvim.lua; exec 3>&-
        echo run >mise.toml; mv mise.toml b; rm b
        echo run >.envrc; rm .envrc; echo stays >.envrc
        cp .git/info/exclude c; echo '*' >.git/info/exclude; mv c .git/info/exclude
        git init -q in; git -C in config core.fsmonitor run; rm -rf in
        git config core.fsmonitor run; git config --unset core.fsmonitor
        """
    )
    paths = {".vscode/tasks.json", ".mcp.json", ".nvim.lua", "mise.toml", ".git/info/exclude"}
    paths |= {"in/.git/config", ".git/config"}
    assert set(user.json("session", "diff", "last", "--only", "project")["taken_back"]) == paths
    assert paths < set(logged(user, "taken back")) and paths < set(logged(user, "held"))
    page = report(user)
    for text in summary(user), user.run("session", "diff", "last", "--only", "project").stdout:
        [line] = [line for line in text.splitlines() if "took them back" in line]
        assert paths < set(line.split())
    for path in paths:
        assert f"made a held change to {path}, and took it back" in page
        assert f"<code>taken back</code> <code>{path}</code>" in page
    assert "held change to .envrc" not in page and "held, not applied" in page
    user.run("session", "apply", "last")
    assert "held, then applied" in report(user) and "not applied" not in report(user)


def test_ordinary_work_takes_nothing_back(user):
    user.host(
        rf"""
        mkdir .husky .vscode; printf 'a\nb\n' >.husky/h; chmod +x .husky/h; {REPOSITORY}
        git switch -qc side; echo side >.vscode/tasks.json; git add .; git commit -qm side
        git switch -q main
        """
    )
    user.guest(
        """
        git switch -q side; git switch -q main
        git switch -qc work; for i in 2 3; do echo $i >$i; git add $i; git commit -qm $i; done
        git rebase -qf main; git switch -q main; git cherry-pick work~ work
        echo 4 >a; git stash -q; git stash pop -q; git gc -q; git config user.name me
        git init -q new; git clone -qn . copy; git worktree add -q --no-checkout tree
        rm -rf new copy tree; git worktree prune
        rm .husky/h; echo a >.husky/h; echo b >>.husky/h; chmod +x .husky/h; sed -i s/x/y/ .husky/h
        """
    )
    assert logged(user, "taken back")[".git/rebase-merge/git-rebase-todo"] == "routine"
    assert [path for path, why in logged(user, "taken back").items() if why is None] == []
    assert "held" not in summary(user) and "took it back" not in report(user)


def test_each_refusal_has_its_path_its_reason_and_a_way_out(user):
    user.host(f"{REPOSITORY}; mkdir -p d deep/own; echo secret >d/.env; echo secret >d/a.tfstate")
    user.guest(
        refused(
            "cat d/.env",
            "/usr/bin/python3 -c 'import os; os.rename(\"d\", \"e\")'",
            "rmdir deep/own",
            "ln a .netrc",
            "mknod null c 0 0",
            "echo 'gitdir: ../x' >d/.git",
            "git update-index --add --cacheinfo 100644,$(git rev-parse :a),d/a.tfstate",
            "head -c 2M /dev/zero >big",
        ),
        "private=deep/own",
        "project-quota=1M",
    )
    said = summary(user).splitlines()
    record = user.json("session", "show", "last")
    paths = {group["reason"]: group["paths"][0] for group in record["refusals"]}
    for reason, path, why, way_out in [
        ("hidden", "d/.env", "hidden files", "--unhide 'd/.env'"),
        ("moves-hidden", "d/", "a hidden file would move", "on the host"),
        ("mount-point", "deep/own", "private", "empty it"),
        ("links-secret", ".netrc", "hard link", "copy the file"),
        ("device", "null", "device node", "--private"),
        ("git-file", "d/.git", "above hidden files", "--unhide"),
        ("lists-hidden", ".git/index", "lists a hidden file", "on the host"),
        ("quota", "big", "quota", "--project-quota"),
    ]:
        assert paths.pop(reason).startswith(path)
        assert any(why in line and f": {path}" in line and way_out in line for line in said), reason
    assert paths == {} and record["hidden"] == ["d/.env"] and "null" in record["refused"]
    assert logged(user, "refused")["null"] == "device" and "device node" in report(user)


def test_refusals_are_grouped_bounded_and_only_text(fresh):
    user = Direct(fresh)
    mount = user.mkdir(user.top / "mounted")
    script = r"""touch "$(printf '\033[2J\nx')" $(seq 40) ../mount-*/. || true"""
    user.guest(script, "share=ro", f"mount={mount}")
    said = summary(user)
    assert r"shared read-only: '\x1b[2J\x0ax' 1 2 3 4 (+36); --share review" in said
    assert f"a --mount is read-only: {mount}; " in said and "\x1b" not in said
