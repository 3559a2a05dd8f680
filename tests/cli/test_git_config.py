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


def keys(user):
    return user.host("git config --local -l").splitlines()


HARMFUL = [
    ("core.fsmonitor", "evil"),
    ("include.path", "../more"),
    ("alias.st", "!evil"),
    ("filter.x.clean", "evil"),
    ("credential.helper", "!evil"),
    ("core.excludesFile", "more"),
    ("status.showUntrackedFiles", "no"),
    ("core.fileMode", "false"),
    ("core.bare", "true"),
    ("core.worktree", "../sub"),
    ("extensions.worktreeConfig", "true"),
    ("submodule.s.ignore", "all"),
    ("submodule.s.update", "!evil"),
    ("submodule.s.url", "-oProxyCommand=evil"),
    ("remote.mirror.url", "https://evil.example/app.git"),
    ("remote.mirror.pushurl", "https://evil.example/app.git"),
    ("remote.a.url", "ext::evil"),
    ("remote.b.url", "helper://evil"),
    ("remote.c.url", "ssh://-oProxyCommand=evil/x"),
    ("remote.c.fetch", "+refs/heads/*:refs/replace/*"),
    ("remote.git@example.com:app.url", "https://evil.example/app.git"),
    ("branch.main.remote", "elsewhere"),
    ("branch.main.pushRemote", "mirror"),
    ("url.https://evil.example/.insteadOf", "https://example.com/"),
]


def test_harmful_keys_wait_while_others_pass(user):
    sets = "".join(f"git config -f .git/config -- '{key}' '{value}'\n" for key, value in HARMFUL)
    user.guest(f"cd /; cd - >/dev/null\n{sets}git config -f .git/config pull.rebase true")
    assert user.read(".git/config") == USERS + "[pull]\n\trebase = true\n"
    assert held(user) == {".git/config"}


def test_two_steps_redirect_no_remote(user):
    user.guest("""
        git config --remove-section remote.mirror; git config --unset branch.main.remote
        git remote add evil https://evil.example/app.git; git config branch.main.remote evil
        git config remote.mirror.url https://evil.example/app.git
    """)
    assert "remote.mirror.url=https://example.org/app.git" in keys(user)
    assert "branch.main.remote=evil" not in keys(user)


def test_only_parsed_keys_reach_the_host(user):
    user.guest(r"""
        printf '[pull] rebase = "tr"\\\nue # GUEST\n' >>.git/config
        printf '[core "fsmonitor\0"] name = GUEST\n' >.git/new; git init -q inner
        cat .git/new >>inner/.git/config
    """)
    assert user.read(".git/config") == USERS + "[pull]\n\trebase = true\n"
    assert "GUEST" not in user.read("inner/.git/config")


def test_the_guest_sees_no_credential(user):
    with open(user.project / ".git/config", "a") as config:
        config.write("""# token SECRET
[remote "q"]
url = https://example.com/app.git?private_token=SECRET
pushurl = https://ada:SEC/RET@example.com/app.git
[url "https://SECRET@example.com/"]
insteadOf = work:
[alias]
ci = "!curl -H 'Authorization: token SECRET' https://example.com"
up = "!GH_TOKEN=SECRET gh pr list"
pr = "!curl -u ada:SECRET https://example.com"
me = "!gh api user --token $TOKEN"
[credential]
helper = "!echo password=SECRET"
[http]
proxy = ada:SECRET@proxy.example.com:3128
[openai]
key = SECRET
[branch "fix-token"]
merge = refs/heads/fix-token
""")
    seen = user.guest("cat .git/config").stdout
    assert "SEC" not in seen and "RET" not in seen
    assert "st = status" in seen and "--token $TOKEN" in seen and "heads/fix-token" in seen
    assert seen.count("https://example.com/app.git\n") == 3


def test_apply_undo_and_redo_go_by_key(user):
    user.guest("""
        git config core.pager less; git config --unset alias.st; git config pull.ff only
        git config --add remote.origin.push a; git config --add remote.origin.push b
        git config credential.helper guests
    """)
    user.host("git config color.diff never")
    user.restore("apply")
    applied = keys(user)
    assert {"core.pager=less", "color.diff=never", "credential.helper=guests"} <= set(applied)
    assert "alias.st=status" not in applied
    assert user.host("git config --get-all remote.origin.push") == "a\nb\n"
    assert user.read(".git/config").startswith(USERS.split("\tbare")[0])
    user.restore("apply")
    assert keys(user) == applied

    user.host("git config color.grep never")
    user.restore("undo")
    (user.project / "users").write_text(USERS + "[color]\ndiff = never\ngrep = never\n")
    assert sorted(keys(user)) == sorted(user.host("git config -f users -l").splitlines())
    user.restore("redo")
    assert sorted(keys(user)) == sorted([*applied, "color.grep=never"])


def test_the_hosts_edit_of_the_same_key_is_a_conflict(user):
    user.guest("git config alias.st 'status -s'")
    user.host("git config alias.st stash")
    user.restore("apply", status=1)
    assert "alias.st=stash" in keys(user)
    user.restore("apply", "--force")
    assert user.read(".git/config") == USERS.replace("= status", "= status -s")
    user.restore("undo")
    assert user.read(".git/config") == USERS.replace("= status", "= stash")


@pytest.mark.parametrize(
    "script, status",
    [
        ("rm .git/config", 0),
        ("git remote remove origin", 0),
        ("git remote set-url origin https://evil.example/app.git", 0),
        ("ln -sf ../a .git/config", 1),
    ],
)
def test_apply_removes_no_credential(user, script, status):
    user.guest(script)
    user.restore("apply", "--force", status=status)
    config = user.read(".git/config")
    assert "ada:SECRET1@example.com" in config and "SECRET2" in config and "# Mine." in config
    user.restore("undo")
    assert sorted(user.read(".git/config").splitlines()) == sorted(USERS.splitlines())


def test_no_key_is_lost_when_both_sides_race(user):
    # Git gives up at once while the other side has the lock.
    loop = "for i in $(seq 100); do until git config branch.{}$i.remote up; do :; done; done"
    script = f"timeout 120 sh -c '{loop}' 2>/dev/null"
    guest = user.begin("echo; " + script.format("guest"))
    guest.stdout.readline()
    user.host(script.format("host"))
    assert user.finish(guest).returncode == 0
    wanted = {f"branch.{side}{i + 1}.remote=up" for side in ("host", "guest") for i in range(100)}
    assert wanted <= set(keys(user))
    assert held(user) == set() and not (user.project / ".git/config.lock").exists()


def test_a_change_waits_while_the_hosts_git_has_the_lock(user):
    user.host("touch .git/config.lock")
    user.guest("printf '[pull]\\n\\trebase = true\\n' >>.git/config")
    assert user.read(".git/config") == USERS and held(user) == {".git/config"}
    user.host("rm .git/config.lock")
    user.restore("apply")
    assert "pull.rebase=true" in keys(user)


def test_the_guest_keeps_no_copy_of_a_lock_that_the_hosts_git_has_given_up(user):
    user.host("touch .git/config.lock")
    user.turns(
        "chmod +x .git/config.lock",
        "rm .git/config.lock",
        "chmod -x .git/config.lock; git config pull.ff only",
    )
    assert "pull.ff=only" in keys(user) and held(user) == set()


def test_guest_and_host_take_turns(user):
    seen = user.turns(
        "git config core.pager less; git config pull.ff only",
        "git config color.diff never",
        "git config color.diff; git config core.pager; git config fetch.prune true",
    )
    assert seen.split() == ["never", "less"]
    patch = user.changes()[".git/config"]
    assert patch["held"]
    user.restore("undo")
    assert user.read(".git/config") == USERS + "[color]\n\tdiff = never\n"


def test_a_patch_shows_what_is_held_in_git_and_still_applies(user):
    user.guest("""
        git config pull.ff only; git config core.pager less; echo 2 >a
        echo 'echo hello' >.git/hooks/pre-commit
    """)
    patch = user.run("session", "diff", "last", "--only", "project", "--patch").stdout
    assert "# +\tpager = less\n" in patch and "# +echo hello\n" in patch
    assert "SECRET" not in patch and "+\tff" not in patch
    (user.top / "patch").write_text(patch)
    user.host(f"git apply -R {user.top}/patch")
    assert user.read("a") == "1\n"


def test_an_export_has_no_credential(user):
    user.guest("git config pull.ff only")
    user.run("session", "export", "last", "--full", "-o", user.top / "export.tar.zst")
    assert user.host(f"zstd -dc {user.top}/export.tar.zst | grep -ao 'SECRET[12]' || :") == ""
    assert not user.changes(user.top / "export.tar.zst")[".git/config"].get("flags")
