"""What the view hides, protects and flags, with no VM."""

import pytest
from churn import snapshot
from direct import Direct, refused

REPOSITORY = "git init -qb main; echo 1 >a; git add .; git commit -qm one"
KEY = "-----BEGIN PRIVATE KEY-----\nhunter2\n"


@pytest.fixture
def user(fresh):
    return Direct(fresh)


@pytest.mark.parametrize("share", ["live", "review"])
def test_secrets_stay_hidden_and_whole(user, share):
    secrets = [".env", ".env.local", "sub/.env.production", "sub/.ENV", "id_rsa", "tls/key.pem"]
    for name in secrets:
        user.write(name, KEY)
    for name in (".env.example", "tls/cert.pem", "sub/code", "py/.env/bin/python"):
        user.write(name, "public\n")
    attempts = [f"cat {name} || stat {name}" for name in secrets] + [
        "echo x >.env",
        "rm .env",
        "mv .env x",
        "ln .env x",
        "mv sub/code .env",
        "mkdir .env",
        "ln -s .env l; cat l",
        "rmdir tls",
        "grep -r hunter2 .",
        "ls -a | grep -x .env",
    ]
    move = """python3 -c '
import errno, os
try: os.rename("sub", "moved")
except OSError as error: print(errno.errorcode[error.errno])'"""
    output = user.turns(
        refused(*attempts) + "cat .env.example tls/cert.pem py/.env/bin/python; " + move,
        "cp .env t; mv t .env",
        refused(*attempts) + "rm -rf sub tls 2>/dev/null || true",
        settings=[f"share={share}"],
    )
    assert output == "public\n" * 3 + "EXDEV\n"
    assert set(user.changes()) == {"l", "sub/code", "tls/cert.pem"}
    for verb in ("apply" if share == "review" else "redo", "undo"):
        user.restore(verb, "--force")
        assert [user.read(name) for name in secrets] == [KEY] * len(secrets)


def test_a_notice_names_hidden_files_and_flags_change_them(user):
    user.host("mkdir notes conf; echo 1 | tee .env notes/a conf/x.json conf/y x.json")
    assert "hidden from the guest: .env; --unhide '.env'" in user.guest("true").stderr
    settings = ("unhide=.env", "hide=notes/", "hide=./conf/*.json")
    listed = user.guest("find . -type f | sort" + "\n" + refused("cat notes/a"), *settings).stdout
    assert listed.split() == ["./.env", "./conf/y", "./x.json"]


def test_the_guests_own_env_file_is_its_until_the_user_edits_it(user):
    output = user.turns(
        "mkdir d; echo mine >d/.env; mv d e; cat e/.env; exec 3<e/.env\n"
        + refused(
            "ln e/.env alias", 'touch x; ln x y; python3 -c \'import os; os.rename("y", ".env")\''
        ),
        "echo hunter2 >>e/.env",
        refused("cat e/.env", "rm e/.env", "cat <&3"),
    )
    assert output == "mine\n"
    assert user.restore("undo", "--force", status=1)["conflicts"][0]["conflict"] == "hidden"
    assert user.read("e/.env") == "mine\nhunter2\n"


def test_a_failed_move_onto_a_folder_uncovers_nothing_in_it(user):
    user.write("sub/.env", KEY)
    move = 'python3 -c \'import os; os.rename("d", "sub")\''
    user.guest("mkdir d; touch d/.env\n" + refused(move, "cat sub/.env"))
    assert not any(b"hunter2" in path.read_bytes() for path in user.data.glob("**/contents"))


def test_the_guests_configuration_has_no_credentials(user):
    user.host(REPOSITORY)
    for key, value in {
        "remote.origin.url": "https://me:hunter2@example.com/r.git",
        "remote.token.url": "https://hunter2@example.com/r.git",
        "remote.ssh.url": "ssh://git@example.com/r.git",
        "http.https://example.com/.extraHeader": "Authorization: hunter2",
        "url.https://x:hunter2@example.com/.insteadOf": "ex:",
        "credential.helper": "!echo password=hunter2",
        "alias.say": '!echo "a\\b" # c',
    }.items():
        user.host(f"git config '{key}' '{value}'")
    listed = user.guest("git config -l --local").stdout
    assert "hunter2" not in listed
    for line in ("=https://example.com/r.git", "=ssh://git@example.com/", '=!echo "a\\b" # c'):
        assert line in listed


def test_no_file_outside_changes_through_a_hard_link(user):
    user.host("echo start >../outside; for f in a b c d e f g; do ln ../outside $f; done")
    outside = (user.top / "outside").stat()
    user.guest(
        "cat a b >/dev/null; echo new >>a; chmod 777 b; mv c moved; echo new >moved; touch d\n"
        "ln e linked; echo new >>linked; exec 3>>f; rm f; echo new >&3; test $(cat g) = start"
    )
    after = (user.top / "outside").stat()
    assert (after.st_mode, after.st_mtime_ns) == (outside.st_mode, outside.st_mtime_ns)
    assert user.host("cat ../outside g a e") == "start\nstart\n" + "start\nnew\n" * 2


def test_read_only_shares_and_mounts(user):
    user.host("echo 1 >a; mkdir ../data; echo 2 >../data/f; echo s >../data/.env")
    attempts = ["echo x >{0}/{1}", "rm {0}/{1}", "touch {0}/new", "chmod 0 {0}/{1}", "cat {0}/.env"]
    script = refused(*(a.format(*at) for at in ((".", "a"), ("../mount-1", "f")) for a in attempts))
    assert user.guest(script + "cat a ../mount-1/f", "share=ro", "mount=../data").stdout == "1\n2\n"


def test_private_folders_leave_no_placeholder(user):
    user.host(
        "mkdir -p packages/a/node_modules packages/b; touch packages/a/node_modules/x packages/f"
    )
    start = snapshot(user.project, times=True)
    script = "find . -path '*node_modules*' | sort\n" + refused("touch packages/a/node_modules/y")
    found = user.guest(script, "private=packages/*/node_modules").stdout.split()
    assert found == ["./packages/a/node_modules", "./packages/b/node_modules"]
    assert snapshot(user.project, times=True) == start


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--share", "rw"], "not a way to share"),
        (["--private", "../x"], "nothing inside the project"),
        (["--private", "file"], "is not a folder"),
        (["--private", "missing/x"], "not a real folder"),
        (["--hide", ""], "hide"),
        (["--mount", "missing"], "No such file"),
        (["--mount", "~/"], "home folder"),
        (["--mount", "/usr/share/doc:rw"], "always read-only"),
        (["--mount", "/usr/share/doc:/"], "would cover"),
    ],
)
def test_bad_flags_are_refused_at_once(user, flags, message):
    user.write("file", "")
    assert message in user.run("start", *flags, "--", "true", status=125).stderr


def test_a_repository_outside_is_shared_only_if_it_points_back(user):
    user.host(f"mkdir ../main; cd ../main; {REPOSITORY}; git worktree add -q ../project")
    start = snapshot(user.top / "main"), user.read(".git")
    held = ".git ../repository/hooks/x ../repository/worktrees/project/commondir"
    result = user.guest(f"ls ..; echo x | tee {held}")
    assert (snapshot(user.top / "main"), user.read(".git")) == start
    assert "repository" in result.stdout and f"also sharing {user.top}/main/.git" in result.stderr

    user.project = user.mkdir(user.top / "other")
    for target in ("main/.git", "main/.git/worktrees/project"):
        user.write(".git", f"gitdir: {user.top}/{target}\n")
        result = user.guest("ls ..")
        assert "repository" not in result.stdout and "points back" in result.stderr


def test_what_the_host_would_run_is_flagged(user):
    high = """.vscode/tasks.json .envrc .claude/settings.local.json .mcp.json .vmctl.yaml
        .husky/pre-commit sub/.VSCODE/Tasks.json new/.git/config new/.git/hooks/pre-commit
        pointer/.git bare/config bare/hooks/post-update""".split()
    medium = ["Makefile", "package.json", ".github/workflows/ci.yml"]
    plain = ["src/main.c", "src/config", "src/hooks/use.js", "bare/HEAD"]
    links = {
        "out": "../x",
        "abs": "/etc",
        "sly": "here/..",
        "env": ".env",
        "src/.env": "config",
        ".idea": "src",
    }
    script = (
        f"for f in {' '.join(high + medium + plain)}; do mkdir -p $(dirname $f); echo $f >$f; done"
    )
    script += "".join(f"; ln -s {target} {name}" for name, target in links.items())
    user.guest(script + f"; ln -s . here; ln -s ../Makefile src/up; ln -s {user.project}/src whole")
    levels = {p: c["flags"][0]["level"] for p, c in user.changes().items() if c["flags"]}
    assert levels == {
        **dict.fromkeys(high + list(links), "high"),
        **dict.fromkeys(medium, "medium"),
    }
    diff = ("session", "diff", "last", "--only", "project", "--fail-on")
    assert "! high: An editor" in user.run(*diff, "high", status=3).stdout

    user.guest("echo x >>Makefile")
    user.run(*diff, "high")
    user.run(*diff, "medium", status=3)
    user.run(*diff, "severe", status=2)


def test_the_quota_caps_bytes_and_names(user):
    fill = "head -c 600000 /dev/zero >"
    script = f"{fill}a; rm a; {fill}b; exec 3<b; rm b\n" + refused(f"{fill}c", "fallocate -l 2M d")
    script += "exec 3<&-; rm -f c d; truncate -s 1T sparse; seq 999 | xargs touch 2>&1 | head -1"
    assert "quota" in user.guest(script, "project-quota=1M").stdout
    assert 200 < len(list(user.project.iterdir())) <= 256


def test_a_submodule_as_the_project(user):
    user.host(f"mkdir ../lib; (cd ../lib; {REPOSITORY}); {REPOSITORY}")
    user.host("git -c protocol.file.allow=always submodule -q add ../lib lib")
    script = "touch ../repository/hooks/x; cd ../repository/refs/heads; cp main new"
    assert (
        f"also sharing {user.project}/.git/modules/lib" in user.guest(script, "project=lib").stderr
    )
    assert {path: "held" in change for path, change in user.changes().items()} == {
        "../.git/modules/lib/refs/heads/new": False,
        "../.git/modules/lib/hooks/x": True,
    }
    user.restore("undo")
    assert user.host("git -C lib branch") == "* main\n"
