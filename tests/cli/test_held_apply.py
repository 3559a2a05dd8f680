"""A held change after it is made: apply, undo, retention and resume, with no VM."""

import os
import re
import shlex
import subprocess

import pytest
from churn import snapshot
from direct import Direct, refused
from terminal import Terminal

START = "mkdir .husky .zed; echo a >.husky/a; echo z >.zed/z.json; echo old >.envrc; echo 1 >plain"
WORK = """echo new >.envrc; echo 2 >plain; mkdir .vscode; echo t >.vscode/tasks.json
echo n >.vscode/notes; mv .husky/a .husky/b; rm -r .zed; ln -s /etc/hosts out"""
HELD = {".envrc", ".vscode/tasks.json", ".husky/b", ".zed/z.json", "out"}


@pytest.fixture
def user(fresh):
    user = Direct(fresh)
    user.host(START)
    return user


def marked(user, key="held", session="last"):
    return {path for path, change in user.changes(session).items() if change.get(key)}


def paths(outcomes):
    return {outcome["path"] for outcome in outcomes}


def conflicts(result):
    return {outcome["path"]: outcome["conflict"] for outcome in result["conflicts"]}


def last_id(user):
    return user.json("session", "show", "last")["id"]


def tree(user):
    """Names, types and contents."""
    listing = "find . -printf '%p %y %l\\n' -type f -exec cat {} ';' -o -true | sort"
    return subprocess.check_output(["sh", "-c", listing], cwd=user.project, text=True)


@pytest.fixture(params=["ended", "running"])
def after(request, user):
    """Runs the guest's script, and then the host's function: after the session, or during it."""

    def run(script, then, *settings):
        if request.param == "running":
            user.turns(script, then, "true", settings=settings)
        else:
            user.guest(script, *settings)
            then()

    return run


def test_apply_brings_all_that_was_held_and_undo_takes_it_out(user, after):
    start = tree(user)

    def apply():
        before = snapshot(user.project)
        assert marked(user) >= HELD and marked(user, "waiting") >= HELD
        planned = user.restore("apply", "--dry-run")
        assert snapshot(user.project) == before and paths(planned["changed"]) >= HELD
        assert paths(user.restore("apply")["changed"]) == paths(planned["changed"])
        assert marked(user) == set()
        assert "nothing to apply" in user.run("session", "apply", "last").stderr

    after(WORK, apply)
    applied = tree(user)
    user.restore("undo")
    assert tree(user) == start
    user.restore("redo")
    assert tree(user) == applied and marked(user) == set()
    user.restore("undo")
    user.host(WORK)
    assert tree(user) == applied


def test_paths_choose_what_is_applied_and_the_hint_takes_back_just_that(user, after):
    said = []

    def apply():
        assert "not change typo" in user.run("session", "apply", "last", "typo", status=1).stderr
        assert "holds back no change there" in user.run("session", "apply", "last", "plain").stderr
        said.append(user.run("session", "apply", "last", ".vscode", ".husky/b").stderr)

    after(WORK, apply)
    assert os.listdir(user.project / ".husky") == ["b"] and user.read(".envrc") == "old\n"
    assert marked(user, "waiting") >= {".envrc", "out"} and ".husky/b" not in marked(user)
    assert "high risk: .vscode/tasks.json" in said[0] and ".envrc" not in said[0]
    user.run(*shlex.split(re.search("`vmctl (session undo .*)`", said[0])[1]))
    assert os.listdir(user.project / ".husky") == ["a"]
    assert os.listdir(user.project / ".vscode") == ["notes"] and user.read("plain") == "2\n"


def test_the_hosts_edit_is_a_conflict_and_force_saves_it(user, after):
    def apply():
        user.host("echo mine >.envrc; echo mine >.husky/b; echo mine >.zed/z.json")
        expected = dict.fromkeys([".envrc", ".husky/b", ".zed/z.json"], "changed")
        for flags in ["--dry-run"], []:
            found = conflicts(user.restore("apply", *flags, status=1))
            assert found == expected | {".husky/a": "renamed"}
        assert user.read(".envrc") == "mine\n" and user.read(".husky/a") == "a\n"
        assert ".envrc" in marked(user, "waiting")
        user.restore("apply", "--force")
        assert user.read(".envrc") == "new\n"
        saved = user.json("session", "versions", "last", "-o", user.top / "saved")["versions"]
        mine = [each for each in saved if each["path"] in expected]
        assert [each["replaced_by"] for each in mine] == ["apply"] * 3
        assert {(user.top / "saved" / each["file"]).read_text() for each in mine} == {"mine\n"}

    after(WORK, apply)
    user.restore("undo")
    assert user.read(".envrc") == user.read(".zed/z.json") == "mine\n"


def test_undo_and_redo_leave_alone_what_was_never_applied(user):
    user.guest(WORK)
    user.restore("apply", "out")
    user.host("echo new >.envrc")
    user.restore("undo")
    assert user.read(".envrc") == "new\n" and not os.path.lexists(user.project / "out")
    assert "out" in marked(user) - marked(user, "waiting")
    user.restore("redo")
    assert os.readlink(user.project / "out") == "/etc/hosts"
    assert os.listdir(user.project / ".vscode") == ["notes"] and user.read(".zed/z.json") == "z\n"


def test_a_file_and_a_folder_take_each_others_place_across_a_resume(user, after):
    script = "rm -r .husky .envrc; echo f >.husky; mkdir .envrc; echo in >.envrc/x"
    user.guest(script)
    after("cat .husky .envrc/x", lambda: user.restore("apply"), f"resume={last_id(user)}")
    assert (user.read(".husky"), user.read(".envrc/x")) == ("f\n", "in\n")
    user.restore("undo")
    assert (user.read(".husky/a"), user.read(".envrc")) == ("a\n", "old\n")


def test_a_folder_stays_while_it_has_a_file_of_the_users(user, after):
    user.host("git init -q --template=; mkdir .git/hooks")

    def apply():
        user.host("touch .git/hooks/mine")
        for flags in ["--dry-run", "--force"], ["--force"]:
            assert conflicts(user.restore("apply", *flags, status=1)) == {".git/hooks": "not-empty"}

    after("rmdir .git/hooks", apply)
    assert os.listdir(user.project / ".git/hooks") == ["mine"]


def test_git_settings_are_merged_into_the_users(user, after):
    user.host("git init -q; git remote add origin https://me:hunter2@example.com/r")

    def apply():
        user.host("git config user.name Me")
        user.restore("apply")

    user.mount_as_in_a_vm()
    after("git config core.pager less", apply)
    assert all(each in user.read(".git/config") for each in ["hunter2", "Me", "pager"])


def test_a_repository_of_the_guests_outlasts_the_undo_of_an_apply(user):
    start = tree(user)
    script = "git init -q x; git -C x config core.pager less; echo hook >x/.git/hooks/pre-push"
    user.mount_as_in_a_vm().guest(script)
    unapplied = tree(user)
    said = user.run("session", "apply", "last").stderr
    assert "pager" in user.read("x/.git/config")
    user.run(*shlex.split(re.search("`vmctl (session undo .*)`", said)[1]))
    assert tree(user) == unapplied
    user.restore("redo", "--held")
    assert user.read("x/.git/hooks/pre-push") == "hook\n"
    planned = user.restore("undo", "--dry-run")
    assert paths(user.restore("undo")["changed"]) == paths(planned["changed"])
    assert tree(user) == start


def test_what_the_guest_writes_after_an_apply_is_held_again(user):
    def apply():
        user.restore("apply")
        assert "still running" in user.run("session", "undo", "last", status=1).stderr

    seen = user.turns("exec 3>.envrc; echo one >&3", apply, "echo two >&3; cat .envrc")
    assert seen == "one\ntwo\n" and user.read(".envrc") == "one\n"
    log = user.run("session", "log", "last").stdout
    assert re.search(r"\.envrc.*applied", log), log
    user.restore("apply")
    assert user.read(".envrc") == "one\ntwo\n"
    user.restore("undo")
    assert user.read(".envrc") == "old\n"


@pytest.mark.parametrize("ends", [False, True])
def test_only_what_the_question_showed_is_applied(user, ends):
    script = "echo fine >.envrc; echo fine >.nvim.lua; echo; read _\n"
    script += "echo evil >.envrc; echo evil >.exrc; echo; read _"
    guest = user.begin(script, stdin=subprocess.PIPE)
    guest.stdout.readline()
    with Terminal(user, "session", "apply", "last") as terminal:
        terminal.expect("fine")
        terminal.expect("Apply 2 changes")
        os.write(guest.stdin.fileno(), b"\n\n" if ends else b"\n")
        guest.wait() if ends else guest.stdout.readline()
        terminal.type("y\n")
        terminal.expect("conflict .envrc: the guest has changed it since you were shown it")
        assert terminal.wait() == 1
    user.finish(guest, None if ends else b"\n")
    assert (user.read(".envrc"), user.read(".nvim.lua")) == ("old\n", "fine\n")
    assert not (user.project / ".exrc").exists()


def test_a_new_start_names_what_waits_and_it_can_be_applied_meanwhile(user):
    user.guest("echo new >.envrc")
    first = last_id(user)
    assert f".envrc; take them with `vmctl session apply {first}`" in user.guest("true").stderr
    assert f"vmctl session apply {first}" in user.run("session", "apply", "last").stderr
    assert "wait" not in user.in_new_project().guest("true").stderr
    # The apply writes under such a name first, and the other guest must not get at that.
    script = refused("echo x >.vmctl-0123456789abcdef", "cp plain t; mv t .VMCTL-0123456789abcdef")
    assert user.turns(script, lambda: user.run("session", "apply", first), "cat .envrc") == "new\n"
    assert "wait" not in user.guest("true").stderr


def test_a_later_sessions_change_is_named_as_the_conflict(user):
    user.guest("echo one >.envrc")
    first = last_id(user)
    user.guest("echo two >.envrc", "unhold=.envrc")
    assert conflicts(user.json("session", "apply", first, status=1)) == {".envrc": "later"}
    user.restore("undo")
    user.guest("echo one >.envrc", "unhold=.envrc")
    assert "nothing to apply" in user.run("session", "apply", first).stderr
    assert marked(user, "held", first) == set()


def test_a_review_is_applied_with_its_held_changes_but_not_while_it_runs(user):
    def apply():
        assert "still running" in user.run("session", "apply", "last", status=1).stderr

    start = tree(user)
    user.turns(WORK, apply, "true", settings=["share=review"])
    user.restore("apply")
    assert user.read(".envrc") == "new\n" and marked(user) == set()
    assert not (user.project / ".zed").exists()
    user.restore("undo")
    assert tree(user) == start
    user.restore("apply")
    user.run("session", "rm", "last")


def test_a_hook_of_a_worktrees_repository_is_applied(user, after):
    user.host("git init -q; git add .; git commit -qm 1; git worktree add -q ../side")
    main, user.project = user.project, user.project.parent / "side"
    after("echo hook >../repository/hooks/pre-push", lambda: user.restore("apply"))
    assert (main / ".git/hooks/pre-push").read_text() == "hook\n" and marked(user) == set()
    user.restore("undo")
    assert not (main / ".git/hooks/pre-push").exists()


@pytest.mark.parametrize("verb", ["apply", "decline"])
@pytest.mark.parametrize("status", [0, 137], ids=["ended", "crashed"])
def test_a_session_is_kept_while_a_held_change_waits(user, verb, status):
    script = "echo new >.envrc; echo new >.exrc" + ("; kill -9 $$" if status else "")
    user.guest(script, status=status)
    first = last_id(user)

    def is_kept():
        return first not in user.json("prune", "--all", "--dry-run")["sessions"]

    said = user.run("session", "rm", first, status=1).stderr
    assert "held changes that were never applied" in said
    assert ".envrc, .exrc" in user.guest("echo 2 >plain").stderr
    user.run("session", verb, first, ".envrc")
    assert is_kept() and user.json("session", "show", first)["waiting"]
    user.run("session", verb, first)
    assert not is_kept() and not user.json("session", "show", first)["waiting"]
    assert user.read(".envrc") == {"apply": "new\n", "decline": "old\n"}[verb]


def test_a_routine_change_does_not_wait_but_a_resume_has_it(user):
    rules = user.mkdir(user.home / ".config/vmctl/risks") / "project.yaml"
    rules.write_text("generated: {level: routine, paths: ['*.gen']}")
    user.guest("echo made >a.gen", "hold=*.gen")
    assert marked(user) == {"a.gen"} and not user.json("session", "show", "last")["waiting"]
    assert user.guest("cat a.gen", "hold=*.gen", f"resume={last_id(user)}").stdout == "made\n"
    user.run("session", "rm", "last")


def test_more_changes_than_one_message_holds_are_applied_while_the_guest_runs(user):
    def apply():
        assert len(user.restore("apply")["changed"]) == 600

    user.turns("for i in $(seq 600); do echo $i >.husky/$i; done", apply, "true")
    assert user.read(".husky/600") == "600\n"


def test_a_declined_change_waits_again_once_the_guest_has_changed_it(user):
    script = "echo one >.envrc; echo one >.exrc"
    user.turns(script, lambda: user.run("session", "decline", "last"), "echo two >.envrc")
    assert marked(user, "waiting") == {".envrc"} and marked(user) == {".envrc", ".exrc"}
    user.run("session", "rm", "last", status=1)


@pytest.mark.parametrize("status", [0, 137], ids=["ended", "crashed"])
def test_a_resume_takes_over_what_was_not_applied(user, status):
    look = "cat .envrc .vscode/tasks.json .husky/*; readlink out; test ! -e .zed; ls -A .husky"
    seen = user.guest(f"{WORK}\n{look}" + ("; kill -9 $$" if status else ""), status=status).stdout
    first = last_id(user)
    user.restore("apply", ".vscode")
    user.run("session", "decline", first, "out")
    user.host("echo mine >.envrc")
    resumed = user.guest(f"{look}; echo more >>.envrc", f"resume={first}")
    assert resumed.stdout == seen and "now this session's: .envrc" in resumed.stderr
    assert marked(user, "waiting", first) == set() and user.read(".envrc") == "mine\n"
    assert marked(user) >= HELD - {".vscode/tasks.json"}
    assert marked(user) - marked(user, "waiting") == {"out"}
    assert user.changes()[".husky/b"]["from"] == ".husky/a"
    user.run("session", "rm", first)
    user.guest("true", f"resume={last_id(user)}")
    assert conflicts(user.restore("apply", status=1)) == {".envrc": "changed"}
    user.host("echo old >.envrc")
    user.restore("apply")
    assert user.read(".envrc") == "new\nmore\n" and os.listdir(user.project / ".husky") == ["b"]


def test_an_inner_repository_is_known_before_the_resumed_guest_comes_to_it(user):
    user.host("git init -q --bare deep/x; git -C deep/x remote add o https://me:hunter2@a.test/r")
    user.guest("echo one >deep/x/hooks/update; git config -f deep/x/config core.pager less")

    def apply():
        user.restore("apply", "deep/x/config")

    script = "echo two >>deep/x/hooks/update"
    user.turns("true", apply, script, settings=[f"resume={last_id(user)}"])
    assert all(each in user.read("deep/x/config") for each in ["hunter2", "pager"])
    assert marked(user) == {"deep/x/hooks/update"}


def test_a_resume_that_cannot_write_leaves_the_changes_waiting(user):
    user.guest("echo new >.envrc")
    first = last_id(user)
    resumed = user.guest("cat .envrc", f"resume={first}", "share=ro")
    assert resumed.stdout == "old\n" and f"vmctl session apply {first}" in resumed.stderr
    assert marked(user, "waiting", first) == {".envrc"}
