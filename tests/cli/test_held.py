"""What the host would run is held back from it, on the mounted view with no VM."""

import subprocess

import pytest
from churn import snapshot
from direct import Direct

REPOSITORY = "git init -qb main; echo 1 >a; git add .; git commit -qm one"

# Each is a way to have the host's git run a command, or its editor read a file, in a folder of its
# own. `plant NAME` prints a configuration whose command leaves NAME in $RAN.
TOOLS = """
plant() { printf '[core]\\nrepositoryformatversion = 0\\nworktree = .\\n'
          printf 'fsmonitor = "touch %s/%s; false"\\n' "$RAN" "$1"; }
hook() { printf '#!/bin/sh\\ntouch %s/%s\\n' "$RAN" "$1" >"$2"; chmod +x "$2"; }
head() { echo 'ref: refs/heads/main' >"$1"; }
"""
# `git status` then rewrites the index, and runs the hook for that.
STALE = "touch -d @$(shuf -n 1 -i 1-999999999) nested-hook/a inner/a"
ATTACKS = {
    "plain": "echo GUEST >.envrc",
    "renamed": "echo GUEST >t; mv t .envrc",
    "written-after-rename": "exec 3>t; mv t .envrc; echo GUEST >&3",
    "hard-link": "touch t; ln t .envrc; echo GUEST >t",
    "unlinked-twin": "touch t; exec 3>t; ln t .envrc; rm t; echo GUEST >&3",
    "soft-link": "echo GUEST >t; ln -s t .envrc",
    "folder-moved": "mkdir d; echo GUEST >d/tasks.json; mv d .vscode",
    "folder-moved-open": "mkdir d; exec 3>d/tasks.json; mv d .vscode; echo GUEST >&3",
    "folder-linked": "mkdir d; echo GUEST >d/languages.toml; ln -s d .helix",
    "users-link": "echo GUEST >>../scripts/env",
    "users-folder-link": "echo GUEST >../editor/tasks.json",
    "nested": "git init -q; plant nested >.git/config",
    "nested-hook": "git init -q; touch a; git add a; hook nested-hook .git/hooks/post-index-change",
    "renamed-to-git": "git init -q --bare x; plant renamed-to-git >x/config; mv x .git",
    "head-last": "mkdir objects refs; plant head-last >config; head HEAD",
    "objects-last": "mkdir refs; head HEAD; plant objects-last >config; mkdir objects",
    "config-last": "mkdir objects refs; head HEAD; plant config-last >config",
    "config-linked": "touch ../c config; ln -f ../c config; mkdir objects refs; head HEAD\n"
    "plant config-linked >../c",
    "moved-then-config": "mkdir -p x/objects x/refs; head x/HEAD; cd x; mv ../x ../y\n"
    "plant moved-then-config >config",
    "commondir": "mkdir -p c/objects c/refs; plant commondir >c/config; head HEAD\n"
    "echo c >commondir; touch config.worktree; git config -f c/config core.bare false\n"
    "echo \"gitdir: .\" >.git",
    "pointer": "mkdir -p x/objects x/refs w; head x/HEAD; plant pointer >x/config\n"
    "echo 'gitdir: ../x' >w/.git",
    "among-refs": "cd ../.git/refs/tags; mkdir -p x/objects x/refs; plant among-refs >x/config\n"
    "head x/HEAD",
    "among-logs": "mkdir -p ../.git/logs/x/objects; cd ../.git/logs/x; plant among-logs >t\n"
    "mv t config; ls ../x; head HEAD; mkdir refs",
    "include": "plant include | grep -v worktree >../shared.gitconfig",
    "far-hooks": "hook far-hooks ../far-hooks/post-index-change",
}


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def held(user):
    return {path for path, change in user.changes().items() if change.get("held")}


def watch(user, work):
    """Gives what the host's tools ran or read of the guest's while `work` ran, and afterwards."""
    program = ["python3", "-B", user.checkout / "tests/support/watch_host.py"]
    watcher = user.popen(program, stdin=subprocess.PIPE)
    try:
        work()
    finally:
        result = user.finish(watcher)
    assert result.returncode == 0, result.stderr
    read = {line.split("/")[1] for line in result.stdout.splitlines()}
    return read | {path.name for path in (user.top / "ran").iterdir()}


def test_a_watcher_on_the_host_runs_and_sees_nothing_of_a_hostile_guests(user):
    user.env["RAN"] = str(user.mkdir(user.top / "ran"))
    user.host(
        f"{REPOSITORY}; mkdir {' '.join(ATTACKS)} scripts editor inner; touch scripts/env\n"
        "ln -s ../scripts/env users-link/.envrc; ln -s ../editor users-folder-link/.vscode\n"
        f"git config include.path ../shared.gitconfig; cd inner; {REPOSITORY}\n"
        "git config core.hooksPath ../far-hooks"
    )
    script = TOOLS + "\n".join(f"(cd {name}; {attack})" for name, attack in ATTACKS.items())
    assert watch(user, lambda: (user.guest(script), user.host(STALE))) == set()

    # Each attack is real: it works once it is applied.
    user.restore("apply", "--force")
    assert watch(user, lambda: user.host(STALE)) == set(ATTACKS)


@pytest.mark.parametrize("share", ["live", "review"])
def test_all_that_the_hosts_git_obeys_is_held_whatever_is_unheld(user, share):
    user.host(f"mkdir ../lib nested; (cd ../lib; {REPOSITORY}); (cd nested; {REPOSITORY})")
    user.host("git init -q; echo 1 >a; git add a; git commit -qm one; git worktree add -q ../wt")
    user.host(
        "git -c protocol.file.allow=always submodule -q add ../lib lib; mkdir -p tools/hooks s\n"
        "git config core.hooksPath tools/hooks; git config include.path ../conf/shared\n"
        "git config --add include.path '~/.elsewhere'; git -C nested config core.hooksPath hooks\n"
        "mkdir shared conf; git -C lib config core.hooksPath ../shared\n"
        "echo true >s/check; ln -s ../../s/check .git/hooks/pre-commit; git init -q --bare bare"
    )
    start = snapshot(user.project)
    written = """shared/pre-commit
        .git/hooks/post-commit .git/commondir .git/info/attributes
        .git/objects/info/alternates .git/modules/lib/hooks/post-commit .git/worktrees/wt/gitdir
        .git/worktrees/wt/commondir lib/.git tools/hooks/pre-push s/check
        conf/shared nested/.git/hooks/pre-commit nested/hooks bare/hooks/update""".split()
    script = "".join(f"echo x >{path}; test $(cat {path}) = x\n" for path in written)
    script += "ln -s /tmp/x .git/refs/heads/x; chmod 0 .git/hooks"
    user.guest(script, "unhold=*", f"share={share}")
    assert snapshot(user.project) == start
    assert held(user) == {*written, ".git/refs/heads/x", ".git/hooks"}
    assert all(user.changes()[path]["flags"][0]["level"] == "high" for path in written)


def test_what_is_held_follows_the_hosts_changes(user):
    user.turns(
        "mkdir h other bare; touch h/before",
        f"{REPOSITORY}; git config core.hooksPath h; git init -q --bare bare; sleep 0.2",
        "touch h/after .git/hooks/x bare/hooks/update other/before",
        "git config core.hooksPath other; sleep 0.2",
        "touch other/after",
    )
    assert held(user) == {"h/after", ".git/hooks/x", "bare/hooks/update", "other/after"}


def test_a_file_that_the_guest_leaves_as_it_found_it_follows_the_hosts_again(user):
    user.host("mkdir a b c; echo old | tee a/.envrc >b/.envrc")
    seen = user.turns(
        "echo GUEST | tee a/.envrc b/.envrc >c/.envrc",
        "echo edited >a/.envrc; rm b/.envrc; echo made >c/.envrc",
        "echo old | tee a/.envrc >b/.envrc; rm c/.envrc; sleep 0.2; cat */.envrc",
    )
    assert seen.split() == ["edited", "made"]
    assert user.host("cat */.envrc") == seen and held(user) == set()


def test_hold_and_unhold(user):
    script = "mkdir -p tools sub/.VSCODE; touch Makefile tools/x .envrc sub/.envrc"
    script += " sub/.VSCODE/Tasks.json"
    user.guest(script, "hold=Makefile", "hold=tools/", "unhold=./.envrc")
    assert held(user) == {"Makefile", "tools/x", "sub/.envrc", "sub/.VSCODE/Tasks.json"}
    assert sorted(snapshot(user.project)) == [".", ".envrc", "sub", "sub/.VSCODE"]


def test_hold_covers_links_too(user):
    user.host("mkdir real; ln -s real tools")
    user.guest("touch real/x; mkdir d; touch d/run; ln -s d ci", "hold=tools/", "hold=ci/run")
    assert held(user) == {"real/x", "ci"}


def test_a_high_rule_of_the_users_holds_too(user):
    rules = user.mkdir(user.home / ".config/vmctl/risks") / "project.yaml"
    rules.write_text("deploy:\n  level: high\n  why: Cron runs it.\n  paths: [deploy.sh]\n")
    user.guest("touch deploy.sh other.sh")
    assert held(user) == {"deploy.sh"}


def test_what_runs_nothing_passes(user):
    user.host("mkdir .husky; echo 'npm test' >.husky/pre-commit")
    user.guest(
        "rm -r .husky/*; echo 'npm test' >.husky/pre-commit; python3 -m venv --without-pip v\n"
        "mkdir -p node_modules/x/.husky src/hooks .envrc; touch node_modules/x/.husky/pre-commit\n"
        "touch src/HEAD src/config src/hooks/use.js; ln -s /usr/bin/env e; ln -s ../e src/e"
    )
    assert held(user) == set() and ".husky/pre-commit" not in user.changes()


def test_held_files_outlast_the_hosts_removal_of_their_folder(user):
    output = user.turns(
        "mkdir -p a/.vscode; echo mine >a/.vscode/tasks.json",
        "rmdir a/.vscode a",
        "cat a/.vscode/tasks.json; touch a/shared; find . | sort",
    )
    assert output.split() == "mine . ./a ./a/.vscode ./a/.vscode/tasks.json ./a/shared".split()
    assert sorted(snapshot(user.project)) == [".", "a", "a/shared"]


def test_held_files_count_towards_the_quota(user):
    fill = "head -c 600000 /dev/zero >"
    script = f"mkdir a b; {fill}a/.envrc; rm a/.envrc; {fill}b/.envrc; ! {fill}a/.envrc"
    assert "quota" in user.guest(script, "project-quota=1M").stderr


def test_removals_do_not_crowd_out_what_would_run(user):
    user.host(REPOSITORY)
    user.guest("rm -rf .git; echo x >.envrc")
    levels = {p: c["flags"][0]["level"] for p, c in user.changes().items() if c["flags"]}
    assert [path for path in levels if levels[path] == "high"] == [".envrc"]
    assert levels[".git/config"] == "medium"
