"""The shared folder."""

import json
import os
import signal

import pytest
from churn import snapshot
from direct import GIT_ENV, refused
from harness import processes, wait_until
from walk import walk

GIT_FLAGS = [f"--env={name}={value}" for name, value in GIT_ENV.items()]
REPOSITORY = "git init -qb main; echo 1 >a; git add a; git commit -qm one"


@pytest.fixture
def user(vmctl):
    vmctl.env.update(GIT_ENV)
    return vmctl


def test_edits_cross_both_ways_and_belong_to_the_user(session):
    user = session.user
    session.sh("mkdir d; echo user >d/a; echo root | sudo tee d/b; sudo chown 7:7 d/b")
    for name, content in (("d/a", "user\n"), ("d/b", "root\n")):
        path = user.project / name
        assert path.read_text() == content
        assert (path.stat().st_uid, path.stat().st_gid) == user.account

    user.write("d/a", "in place\n")
    wait_until(lambda: session.sh("cat d/a") == "in place\n")
    user.write("new", "by rename\n").rename(user.project / "d/a")
    wait_until(lambda: session.sh("cat d/a") == "by rename\n")


def test_root_cannot_get_outside(session):
    user = session.user
    secret = user.write(user.top / "secret", "hunter2")
    user.host(f"ln -s {secret} absolute; ln -s ../secret relative; ln -s .. up")
    script = f"""
        mkdir /again; mount -t virtiofs project /again; mount -o remount,rw,dev,suid /again
        cp -P absolute /again/project/own-link
        for top in . /again/project /again /again/configs; do
            for path in ../secret absolute relative up/secret own-link ../..{secret}; do
                cat $top/$path; echo overwritten >$top/$path; rm -f {secret} /secret
            done
            touch $top/../planted $top/up/planted
        done
        ls /again/project/relative
    """
    output = session.exec("sudo", "sh", "-c", script).stdout
    assert output.endswith("/again/project/relative\n")
    assert "hunter2" not in output
    assert secret.read_text() == "hunter2"
    assert not (user.top / "planted").exists()


def test_no_set_id_file_or_device_appears_on_the_host(session):
    script = """
        cp /bin/true by-chmod; chmod 6755 by-chmod
        python3 -c 'import os; os.close(os.open("by-create", os.O_CREAT, 0o6755))'
        ! mknod device c 1 3
    """
    session.exec("sudo", "sh", "-ec", script)
    for name in ("by-chmod", "by-create"):
        assert (session.user.project / name).stat().st_mode & 0o7777 == 0o755
    assert not (session.user.project / "device").exists()


def test_git_has_no_complaint_about_ownership(session):
    commit = "git -c user.name=t -c user.email=t@example.com commit -qm"
    session.user.host(f"git init -q repo; cd repo; echo 1 >a; git add a; {commit} host")
    result = session.exec("sh", "-ec", f"cd repo; echo 2 >b; git status -s; git add b; {commit} vm")
    assert (result.stdout, result.stderr) == ("?? b\n", "")
    assert session.user.host("cd repo; git fsck; git log --format=%s") == "vm\nhost\n"

    # The guest's kernel caches the files that the view mends on their way to the host.
    hiding = "git update-index --skip-worktree a; echo 3 >a; git replace HEAD HEAD~; git gc -q"
    result = session.exec("sh", "-ec", f"cd repo; {hiding}; git fsck; git status -s a")
    assert (result.stdout, result.stderr) == ("", "")
    assert session.user.host("cd repo; git status -s; git log --format=%s") == " M a\nvm\nhost\n"


def test_files_behave_as_on_a_disk(session):
    script = """
        mkdir disk; cd disk
        echo one >a; ln a b; rm a; echo two >>b; cat b
        exec 3<b; echo new >c; mv c b; cat <&3; stat -L -c %h /dev/fd/3
        mkdir -p x/y; (cd x/y; mv ../../x ../../z; touch inside); ls z/y
        ln -s b link; readlink link; touch -h -d @1000 link; stat -c %Y link
        chmod 444 b; echo root | sudo tee -a b
        sudo truncate -s 1M b; stat -c %s b; mkfifo pipe
        seq 700 | sed s/^/a-name-that-fills-a-page-/ | xargs touch; ls | wc -l
    """
    expected = "one two one two 0 inside b 1000 root 1048576 704"
    assert session.sh(script).split() == expected.split()


def test_any_path_works(built, new_user):
    user = new_user()
    state = user.top / ("s" * (199 - len(str(user.top))))
    user.borrow_images(built, state)
    user.project = user.mkdir(user.top / os.fsdecode("my проект, 日本 'q' ".encode() + b"\xff"))
    assert len(str(state)) == 200

    session = user.detach()
    assert (
        session.exec("sh", "-c", "pwd; touch x", text=False).stdout == bytes(user.project) + b"\n"
    )
    assert (user.project / "x").exists()
    assert session.show()["project"].endswith("日本 'q' \\xff")
    user.run("session", "stop", "last")


def test_nothing_is_shared_on_request(vmctl):
    script = "pwd; grep -c virtiofs /proc/mounts || true"
    assert vmctl.sh(script, "--share", "none", cwd=vmctl.home) == "/home/agent\n0\n"
    assert vmctl.json("session", "ls")[0]["project"] is None


def test_a_project_that_turns_into_a_link_during_the_start_is_not_shared(vmctl):
    before = vmctl.leftovers()
    start = vmctl.spawn("start", "--", "ls")
    (supervisor,) = wait_until(
        lambda: [item[0] for item in vmctl.leftovers() - before if "superviso" in str(item)]
    )
    os.kill(supervisor, signal.SIGSTOP)
    vmctl.project.rmdir()
    vmctl.project.symlink_to(vmctl.home)
    os.kill(supervisor, signal.SIGCONT)
    result = vmctl.finish(start)
    assert (result.returncode, result.stdout) == (125, "")
    assert "has changed" in result.stderr


def test_locks_maps_and_archives(session):
    script = """
        mkdir more; cd more; echo '#!/bin/true' >run; chmod +x run; ./run
        flock run sh -c '! flock -n run true'
        python3 -c 'import mmap; mmap.mmap(0, 0)[:2] = b"ab"' <>run
        tar c --owner=7 --group=7 run | (mkdir x; sudo tar x -C x); sync
    """
    session.sh(script)
    assert (session.user.project / "more/x/run").read_text() == "ab/bin/true\n"


def test_undo_after_guest_root_removes_everything(user):
    user.host(f"{REPOSITORY}; mkdir -p d/e; ln -s ../a d/l; seq 9 >d/e/f; echo secret >.env")
    start = snapshot(user.project, times=True)
    script = """
        cat a .env; sudo rm -rf "$PWD" 2>/dev/null; ls
        mkdir .vscode; echo {} >.vscode/tasks.json; truncate -s 1T big
    """
    result = user.run("start", "--name", "wreck", "--", "sh", "-c", script)
    assert result.stdout == "1\n" and not (user.project / ".git/objects").exists()
    assert not (user.project / ".vscode/tasks.json").exists()
    for part in (
        "hidden from the guest: .env",
        "asked for hidden files: .env; --unhide '.env'",
        "project: 1 added, ",
        " deleted, 2 git refs moved",
        ".vscode/tasks.json",
        "vmctl session apply wreck",
        "vmctl session undo wreck",
    ):
        assert part in result.stderr
    log = user.run("session", "log", "wreck", "--type", "file", "--json").stdout.splitlines()
    logged = {(entry["action"], entry["path"]) for entry in map(json.loads, log)}
    assert {
        ("read", "a"),
        ("changed", "a"),
        ("refused", ".env"),
        ("held", ".vscode/tasks.json"),
    } < logged

    user.run("session", "undo", "wreck")
    assert snapshot(user.project, times=True) == start


def test_real_work_in_the_share(user):
    user.host(f"{REPOSITORY}; git remote add private https://me:hunter2@example.com/r")
    user.write("lib/package.json", '{"name": "lib", "version": "1.0.0"}')
    user.write("lib/index.js", "console.log('node')")
    user.write("node_modules/hosts", "")
    user.write("main.c", 'int puts (const char *); int main (void) { puts ("c"); }')
    config = (user.project / ".git/config").read_text()
    others = processes(user.account.uid)
    session = user.detach(*GIT_FLAGS, "--private", "node_modules")
    script = """
        git init -q --bare /tmp/remote; git remote add origin /tmp/remote; git push -qu origin main
        git config core.fsmonitor false; git config core.hooksPath /tmp; ! grep hunter2 .git/config
        git switch -qc side; echo 2 >b; git add b; git commit -qm two; git switch -q main
        echo 3 >a; git stash -q; git stash pop -q; git commit -qam three; git switch -q side
        git rebase -q main; git gc -q; git clone -q . clone; git -C clone fsck --no-dangling
        make -s main; ./main
        npm install --offline --no-audit --install-links ./lib >/dev/null; node -e 'require("lib")'
        python3 -c 'if True:
            import sqlite3
            db = sqlite3.connect("db")
            db.executescript("pragma journal_mode=wal; create table t(x); insert into t values (1)")
            print(*db.execute("pragma integrity_check").fetchone())'
    """
    result = session.exec("sh", "-ec", script)
    assert (result.stdout.split(), result.stderr) == (["c", "node", "ok"], "")
    assert (
        user.host("git fsck --no-dangling; git log --format=%s; git status -suno")
        == "two\nthree\none\n"
    )
    passed = (user.project / ".git/config").read_text()
    assert passed.startswith(config) and "[branch" in passed
    assert "fsmonitor" not in passed and "hooksPath" not in passed
    assert os.listdir(user.project / "node_modules") == ["hosts"]
    assert session.show()["refused"] == []

    # Undo depends on no orderly end.
    for pid, name in processes(user.account.uid).items():
        if "superviso" in name and pid not in others:
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: session.show()["state"] == "crashed")
    flags = {
        c["path"]: c["flags"]
        for c in user.json("session", "diff", session.id, "--only", "project")["project"]
    }
    assert flags[".git/config"][0]["level"] == "high" and flags["clone/.git/config"] == []
    user.run("session", "undo", session.id)
    assert user.host("git log --all --format=%s; git status -s").split() == (
        "one ?? lib/ ?? main.c ?? node_modules/".split()
    )


def test_a_worktree_under_review(user):
    main = user.in_new_project()
    main.host(f"{REPOSITORY}; git worktree add -qb side {user.project}")
    script = "echo 2 >a; git commit -qam two; git gc -q; git status -s"
    result = user.run("start", *GIT_FLAGS, "--share", "review", "--", "sh", "-ec", script)
    assert f"also sharing {main.project}/.git" in result.stderr and "session apply" in result.stderr
    assert user.host("git log --format=%s; cat a") == "one\n1\n"
    user.run("session", "apply", "last")
    assert user.host("git log --format=%s; git status -s; cat a") == "two\none\n2\n"


def test_read_only_holds_against_a_remount(user):
    data = user.in_new_project()
    user.write("a", "1\n")
    data.write("b", "2\n")
    script = 'for m in "$PWD" /data /run/vmctl-share; do mount -o remount,rw $m; done\n'
    script += refused("echo x >a", "touch new", "rm /data/b", "echo x >inner/b")
    script += "echo 3 >build/own; cat a /data/b inner/b build/own"
    mounts = [f"--mount={data.project}:{place}" for place in ("/data", user.project / "inner")]
    flags = ["--share=ro", "--private=build", *mounts]
    assert user.run("start", *flags, "--", "sudo", "sh", "-ec", script).stdout == "1\n2\n2\n3\n"
    assert os.listdir(user.project) == ["a"]


def test_a_walk_needs_no_descriptor_for_each_file(user):
    walk(user, 6000, 2000)


def test_the_project_quota(user):
    script = "dd if=/dev/zero of=big bs=1M count=9; rm big; seq 400 | xargs touch 2>&1 | tail -1"
    result = user.run("start", "--project-quota", "1M", "--", "sh", "-c", script)
    assert "'big': Disk quota exceeded" in result.stderr and "quota exceeded" in result.stdout
    assert "--project-quota raises it" in result.stderr
    assert 200 < len(os.listdir(user.project)) <= 256
    limit = user.json("session", "log", "last", "--type", "limit")
    assert (limit["limit"], limit["value"]) == ("project-quota", 1 << 20)


def test_a_checkout_passes_held_files_and_spares_the_users_values(user):
    user.host(
        "git init -qb main; echo main | tee .env >.envrc; git add -A; git commit -qm main\n"
        "git checkout -qb other; echo other | tee .env >.envrc; git commit -qam other\n"
        "git checkout -q main; echo hunter2 >.env"
    )
    script = (
        "git status --short; git checkout -q other; cat .env; git status --short\n"
        "echo guest >mise.toml; git add -A; git commit -qm guest"
    )
    result = user.run("start", *GIT_FLAGS, "--", "sh", "-ec", script)
    assert result.stdout == "other\n"
    assert user.host("cat .env .envrc; git show HEAD:.env") == "hunter2\nother\nother\n"
    assert "the committed version of .env" in result.stderr
    assert "mise.toml: The guest staged or committed" in result.stderr
