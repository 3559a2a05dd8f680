"""Help, wrong usage and bad input. None of it needs a VM, and none of it may change anything."""

import json
import os
import pathlib
import re
import subprocess

import pytest

from harness import CHECKOUT


def commands(user):
    return re.findall(r"^  (\w+(?: \w+)?) +[A-Z]", user.run("--help").stdout, re.M)


def test_every_command_and_option_has_help_and_is_in_the_manual(fresh):
    manual = (CHECKOUT / "docs/commands.md").read_text()
    assert len(commands(fresh)) >= 19
    for command in commands(fresh):
        text = fresh.run(*command.split(), "--help").stdout
        assert f"vmctl {command} [OPTION" in text
        assert f"`{command}" in manual
        for option in re.findall(r"--[a-z-]+", text):
            assert option in manual


@pytest.mark.parametrize(
    "args, status, message",
    [
        ("", 2, "Usage"),
        ("sesion ls", 2, "no command 'sesion'"),
        ("session", 2, "session start"),
        ("session show", 2, "missing"),
        ("session ls --colour", 2, "--colour"),
        ("session show nope", 1, "no session 'nope'"),
        ("session stop last", 1, "no sessions"),
        ("session rm ../..", 1, "no session"),
        ("session cp a b", 2, "SESSION:PATH"),
        ("session exec nope -- true", 125, "no session 'nope'"),
        ("agent create x", 2, "--file"),
        ("agent show nope", 1, "Choose one of:"),
        ("agent rm ../x", 2, "not a valid agent name"),
        ("template build nope", 1, "no template"),
        ("template build nope.yaml", 1, "can't read nope.yaml"),
        ("prune --older-than soon", 2, "not a time"),
        ("eval -", 125, "--lang is missing"),
        ("eval --lang cobol -", 125, "Choose one of: python, javascript, shell, c, wasm"),
        ("eval --lang c nope.c", 125, "nope.c"),
        ("eval --lang c --in nope -", 125, "can't read nope"),
        ("eval --lang c --out /etc/passwd -", 125, "not a file in"),
        ("eval --lang c --max-output 0 -", 125, "from 1 byte"),
        ("mcp --tools nope", 2, "no tool 'nope'"),
        ("mcp --http web", 2, "not a port"),
        ("mcp --agent nope", 1, "no agent named"),
        ("mcp --project /etc", 1, "system folder"),
        ("app", 1, "vmctl start assistant"),
        ("session view last", 1, "vmctl session screenshot"),
        ("session screenshot last", 2, "-o is missing"),
        ("session screenshot last -o /dev/null", 2, "not a file"),
        ("session input last wave", 2, "not an input"),
        ("project approve", 1, "has no .vmctl.yaml"),
        ("agent edit shell", 125, "add --yes"),
        ("session resume nope", 125, "no session"),
        ("session diff last --against x", 2, "parent or clean"),
        ("start --cache ../x", 125, "nothing inside the project"),
        ("start --worktree a/../b", 125, "not a valid"),
        ("start --nope", 125, "--nope"),
        ("start shell ls", 125, "unexpected argument 'ls'"),
        ("start nope", 125, "no agent named 'nope'"),
        ("start --memory 4X", 125, "--memory: '4X' is not a size"),
        ("start --memory 300M", 125, "at least 384M"),
        ("start --memory 100T", 125, "more memory than this host has"),
        ("start --cpus 0", 125, "not a count"),
        ("start --cpus 9999", 125, "too many"),
        ("start --timeout 1x", 125, "not a time"),
        ("start --name a/b", 125, "not a valid session name"),
        ("start --name last", 125, "Choose another"),
        ("start --env NOVALUE", 125, "NAME=VALUE"),
        ("start --env-file nope", 125, "can't read nope"),
        ("start --secret KEY", 125, "NAME@HOST"),
        ("start --secret KEY@*.example.com", 125, "more than one host"),
        ("start --secret KEY@example.com", 125, "vmctl secret set KEY"),
        ("start --prompt x -- ls", 125, "one or the other"),
        ("secret set KEY", 1, "it is empty"),
        ("secret set ../KEY", 2, "name is that of a variable"),
        ("secret rm KEY", 1, "no such secret"),
        ("agent logout nope", 1, "no agent named"),
        ("start --disk 1M", 125, "at least 64M"),
        ("start --net-quota lots", 125, "not a size"),
        ("start --profile lax", 125, "Choose one of: standard, strict"),
        ("start claude --profile strict", 125, "Set $ANTHROPIC_API_KEY"),
        ("check nope", 1, "no agent named"),
        ("session pin nope", 1, "no session"),
        ("start --share maybe", 125, "not a way to share"),
        ("start --project nope", 125, "can't share nope"),
        ("start --project /etc/passwd", 125, "Not a directory"),
        ("start --project /", 125, "refusing to share /:"),
        ("start --project /etc", 125, "system folder"),
        ("start --project /proc/self", 125, "system folder"),
        ("start --project ../home", 125, "it is your home folder"),
        ("start --project ..", 125, "holds your home folder"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(fresh, args, status, message):
    result = fresh.run(*args.split(), status=status, timeout=30)
    assert message in result.stderr
    assert result.stdout == ""
    assert os.listdir(fresh.home) == []


def test_a_link_does_not_disguise_the_home_folder(fresh):
    (fresh.project / "link").symlink_to(fresh.home)
    assert "home folder" in fresh.run("start", "--dry-run", "--project", "link", status=125).stderr


def test_a_project_cannot_overlap_the_state(fresh):
    def refusal(state, *args):
        env = {"VMCTL_HOME": str(state)}
        return fresh.run("start", "--dry-run", *args, env=env, status=125).stderr

    elsewhere = fresh.mkdir(fresh.top / "elsewhere")
    (fresh.project / "link").symlink_to(elsewhere)
    inside = fresh.mkdir(elsewhere / "data/layers")
    assert "holds vmctl's own state" in refusal(fresh.project / "not/yet/made")
    assert "holds vmctl's own state" in refusal(fresh.project / "link")
    assert "part of vmctl's own state" in refusal(elsewhere, "--project", inside)


def test_a_wrong_accelerator_is_refused(fresh):
    assert "kvm or tcg" in fresh.run("start", env={"VMCTL_ACCEL": "x"}, status=125).stderr


def test_errors_cannot_steer_the_terminal(fresh):
    assert "\x1b" not in fresh.run("session", "show", "\x1b[2J", status=1).stderr


def test_results_spell_out_what_is_invisible(fresh):
    text = "a\x1f\x7f\u200b\u202e\U000e0041é"
    fresh.define(r'description: "a\x1f\x7f\u200b\u202e\U000e0041é"', "odd")
    printed = fresh.run("agent", "show", "odd", "--json").stdout
    assert r"a\u001f\u007f\u200b\u202e\udb40\udc41é" in printed
    assert json.loads(printed)["description"] == text
    for command in ["ls"], ["show", "odd"]:
        shown = fresh.run("agent", *command).stdout
        assert r"a\x1f\x7f\xe2\x80\x8b\xe2\x80\xae\xf3\xa0\x81\x81é" in shown


def test_doctor_passes_here_and_names_a_fix_when_it_does_not(fresh):
    checks = {check["check"]: check for check in fresh.json("doctor")}
    assert {name for name, check in checks.items() if check["status"] != "ok"} <= {"kvm", "limits"}
    assert "libvirt" in checks["qemu"]["detail"]

    broken = fresh.mkdir(fresh.top / "bin") / "bwrap"
    broken.write_text("#!/bin/sh\necho no namespaces here >&2\nexit 1\n")
    broken.chmod(0o755)
    report = fresh.run("doctor", env={"PATH": f"{broken.parent}:/usr/bin"}, status=1).stdout
    assert re.search(r"failed +jails.*\n.*no namespaces here\n.*sysctl", report)


def test_doctor_recognises_ubuntus_limit_on_user_namespaces(fresh, root):
    """No jail can mount /proc where part of it is covered, so they fail here as they do there."""
    limit = "cd /proc/sys/kernel; mount -t tmpfs -o mode=755 none .; cd /proc/sys/kernel; "
    limit += 'echo $0 >apparmor_restrict_unprivileged_userns; cd /; exec "$@"'
    become = ["setpriv", "--reuid=%d" % fresh.account.uid, "--regid=%d" % fresh.account.gid]

    def jails(value):
        argv = ["unshare", "--mount", "sh", "-ec", limit, value, *become, "--clear-groups"]
        argv += [fresh.program, "doctor", "--json"]
        checks = json.loads(subprocess.run(argv, env=fresh.env, capture_output=True).stdout)
        return next(check for check in checks if check["check"] == "jails")

    assert "AppArmor" not in str(jails("0"))
    limited = jails("1")
    assert limited["status"] == "failed" and "sysctl" not in limited["fix"]
    profile = pathlib.Path(re.search(r"sudo cp '(.*)' /etc/apparmor.d", limited["fix"])[1])
    assert f"{CHECKOUT}/build/vmctl/vmctl" in profile.read_text()
