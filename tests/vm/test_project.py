"""The shared folder."""

import os
import signal

from harness import wait_until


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
        cp -P absolute /again/own-link
        for top in . /again; do
            for path in ../secret absolute relative up/secret own-link ../..{secret}; do
                cat $top/$path; echo overwritten >$top/$path; rm -f {secret} /secret
            done
            touch $top/../planted $top/up/planted
        done
        ls /again/relative
    """
    output = session.exec("sudo", "sh", "-c", script).stdout
    assert output.endswith("/again/relative\n")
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
