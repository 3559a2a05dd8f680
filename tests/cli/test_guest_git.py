"""The guest's git behaves as the user's own does."""

import json

import pytest

from tools import AtHome

LFS = """
git init -q; git lfs install >/dev/null; git lfs track '*.bin' >/dev/null
seq 5000 >a.bin; git add -A; git commit -qm first
"""


@pytest.fixture
def user(fresh):
    return AtHome(fresh)


def settings(user):
    listed = user.guest("git config --global --null --list").stdout
    return dict(entry.split("\n", 1) for entry in listed.split("\0")[:-1])


def test_settings_come_from_every_file_that_git_reads_for_the_project(user):
    user.env["XDG_CONFIG_HOME"] = str(user.home / "xdg")
    user.write(user.home / "xdg/git/config", "[pull]\nrebase\n[init]\ndefaultBranch = trunk\n")
    user.write(user.home / "work", '[user]\nemail = ada@work.test\nname = "A \\"\\\\\\n[x] #"\n')
    user.write(user.home / "other", "[core]\nautocrlf = true\n")
    user.host(
        f"""git init -q
        git config --global 'includeIf.gitdir:{user.project}/.path' ~/work
        git config --global includeIf.gitdir:/elsewhere/.path ~/other
        git config --global merge.ours.driver true"""
    )
    found = settings(user)
    assert found["user.email"] == "ada@work.test" and found["user.name"] == 'A "\\\n[x] #'
    assert (found["pull.rebase"], found["init.defaultbranch"]) == ("true", "trunk")
    assert found["merge.ours.driver"] == "true" and "core.autocrlf" not in found


def test_no_credential_or_command_comes(user):
    keys = """credential.helper http.extraHeader url.https://SECRET@a.test/.insteadOf alias.x
        core.sshCommand core.pager core.hooksPath user.signingKey sendemail.smtpPass
        merge.x.driver filter.x.clean filter.lfs.clean diff.x.textconv lfs.url github.token"""
    user.host("\n".join(f"git config --global {key} SECRET" for key in keys.split()))
    assert "secret" not in user.guest("cat ~/.gitconfig").stdout.lower()


@pytest.mark.parametrize("place", [".config/git/", "named-"])
def test_ignores_and_attributes_decide_what_is_recorded(user, place):
    user.write(user.home / f"{place}ignore", "*.notes\n")
    user.write(user.home / f"{place}attributes", "*.txt text\n")
    if place == "named-":
        user.write(user.home / ".config/git/ignore", "*.txt\n")
        user.host("git config --global core.excludesFile '~/named-ignore'")
        user.host("git config --global core.attributesFile ~/named-attributes")
    user.host("git init -q; touch my.notes; printf 'a\\r\\n' >a.txt")
    user.guest("git add -A; git commit -qm first")
    assert user.host("git ls-files; git show HEAD:a.txt; git status -s") == "a.txt\na\n"


@pytest.mark.parametrize(
    "script",
    [
        "git config core.excludesFile ~/private",
        "git config -f own core.excludesFile ~/private; git config --global include.path $PWD/own",
        "git config -f ~/far core.excludesFile ~/private; git config -f own include.path ~/far\n"
        "git config --global include.path $PWD/own",
        "ln -s ~/private list; git config --global core.excludesFile $PWD/list",
        "ln -s ~/private list; mkdir -p ~/.config/git; ln -s $PWD/list ~/.config/git/ignore",
    ],
)
def test_no_file_is_read_that_the_project_chose(user, script):
    user.write(user.home / "private", "SECRET\n")
    user.host(f"git init -q; git config user.name Local; {script}")
    assert settings(user)["user.name"] == "Ada"
    user.guest("! grep -r SECRET ~")


def test_lfs_files_stay_pointers(user):
    user.host(LFS)
    said = user.guest("touch a.bin; git add -A; git commit -m same", status=1).stdout
    assert "nothing to commit" in said
    user.guest("seq 6000 >a.bin; git commit -qam more; git checkout -q HEAD~; git checkout -q -")
    assert "size 28893" in user.host("git cat-file -p HEAD:a.bin")
    assert user.host("git lfs fsck >/dev/null; git status -s; tail -1 a.bin") == "6000\n"
    assert user.held() == []


def test_only_the_hooks_that_git_lfs_writes_are_routine(user):
    user.host(LFS + "cd .git/hooks; rm post-commit; echo 'make' >post-merge")
    user.guest(
        """git lfs update --force; cd .git/hooks
        sed -i 's/This repo/That repo/' pre-push; sed -i 's/This repo/$(id) repo/' post-checkout"""
    )
    changes = {path: change for path, change in user.changes().items() if "hooks" in path}
    assert len(changes) == 4 and all(change["held"] for change in changes.values())
    waiting = [path for path, change in changes.items() if change.get("waiting")]
    assert sorted(waiting) == [".git/hooks/post-checkout", ".git/hooks/post-merge"]


def test_a_guest_without_a_filters_program_records_no_raw_file(user):
    user.host(LFS + "git config --global filter.strip.required true")
    user.wrapper += ["--ro-bind", "/dev/null", "/usr/bin/git-lfs"]
    result = user.guest("seq 6000 >a.bin; git add a.bin", status=128)
    assert "hooks need git-lfs" in result.stderr and "packages: [git-lfs]" in result.stderr
    user.guest("echo 'b filter=strip' >.gitattributes; echo b >b; git add b", status=128)
    assert user.host("git diff --cached --name-only") == ""


def test_a_hook_whose_tool_the_guest_lacks_gets_a_notice(user):
    user.host("git init -q")
    assert "hooks need" not in user.guest("true").stderr
    user.host("echo 'repos: []' >.pre-commit-config.yaml; pre-commit install")
    user.write(".git/hooks/pre-push", '#!/bin/sh\ncall_lefthook run "pre-push" "$@"\n')
    said = user.guest("true").stderr
    assert "add `packages: [pre-commit]` to .vmctl.yaml" in said and "need lefthook" in said
    user.write(user.home / ".config/vmctl/config.yaml", "setup: pipx install pre-commit\n")
    user.write("node_modules/.bin/lefthook", "")
    assert "hooks need" not in user.guest("true").stderr


def test_pre_commit_runs_in_a_guest_that_has_it(user):
    hook = "{id: no-todo, name: no-todo, language: pygrep, entry: TODO, files: txt}"
    user.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: [{hook}]}}]\n")
    user.host("git init -q; git add -A; git commit -qm first; pre-commit install")
    user.guest("echo TODO >a.txt; git add a.txt; git commit -m bad", status=1)
    user.guest("echo done >a.txt; git commit -am good")
    assert user.host("git log --format=%s") == "good\nfirst\n" and user.held() == []


def test_husky_installs_again_and_runs(user, tools):
    user.env["PATH"] += f":{tools}"
    user.write("package.json", '{"name": "a", "scripts": {"prepare": "husky"}}')
    user.write(".husky/pre-commit", "echo ran >>ran\n")
    user.write(".gitignore", "node_modules\nran\n")
    user.host(f"git init -q; cp {tools}/../../husky.tgz .; npm install --offline -D ./husky.tgz")
    user.host("npm ci --offline; test -e .husky/_/h")
    user.guest("npm ci --offline; git add -A; git commit -qm first")
    assert user.read("ran") == "ran\n" and user.held() == []


def test_a_start_below_the_top(user):
    user.host("git init -q; mkdir -p 'packages/w[e]b/conf'; cd packages/w*; touch a conf/b c")
    user.write(".vmctl.yaml", "hide: [c]\n")
    user.run("project", "approve")
    below = f"project={user.project}/packages/w[e]b"
    user.wrapper = []
    assert f"repository {user.project}; --repo" in user.guest("true", below).stderr
    result = user.guest("find packages -type f", below, "repo=true", "hide=./a", "hide=conf/b")
    assert result.stdout == "" and "--repo" not in result.stderr
    session = user.json("session", "show", "last", cwd=user.project / "packages")
    request = json.loads((user.data / "sessions" / session["id"] / "request.json").read_text())
    assert request["options"][:4] == ["project", str(user.project), "workdir", "packages/w[e]b"]


def test_repo_as_a_key_and_where_there_is_no_repository(user):
    def plan(*flags):
        shown = user.json("start", "--dry-run", *flags, cwd=user.project / "a/b")
        return shown["project"]["value"], shown.get("workdir", {}).get("value")

    user.host("mkdir -p a/b")
    assert "no git repository" in user.run("start", "--dry-run", "--repo", status=125).stderr
    user.define("repo: true\n", "wide")
    assert plan("wide") == (f"{user.project}/a/b", None)
    user.host("git init -q")
    assert plan("wide") == plan("--repo") == (str(user.project), "a/b")


@pytest.mark.parametrize("name", ["../up", "a/../b", "/a", "a//b", "a/", "-f", "a b", "a.lock", ""])
def test_a_worktree_needs_a_branchs_name(user, name):
    said = user.run("start", "--dry-run", f"--worktree={name}", status=125).stderr
    assert "--worktree" in said
    user.run("start", "--dry-run", "--worktree=feature/log-in_2.0")
