"""What `ssh S.vmctl` and `vmctl acp` decide before there is a VM."""

import json
import shutil
import subprocess

import pytest

from editors import Ssh
from mandate import own_etc, policy  # noqa: F401
from terminal import Terminal

# A login that passes every check gets this far.
ADMITTED = "there is no session 'Gone'"
SECRETS = ["SSH_AUTH_SOCK=/nonexistent", "DISPLAY=:77", "TOKEN=secret"]


@pytest.mark.parametrize(
    "settings, flags",
    [
        ("{block}", []),
        ("{block}", ["-A", "-X", "-o", "SendEnv=TOKEN"]),
        ("Host *\n ForwardAgent yes\n SendEnv *\n SetEnv TERM=xterm\n User ada{block}", []),
        ("Host *\n IdentityAgent /a\n PreferredAuthentications publickey\n{block}", []),
        ("{block}ForwardAgent yes\nForwardX11 yes\nSetEnv A=b\nSendEnv LANG UNSET\n", []),
        ("ControlMaster auto\nControlPath /nonexistent/%C\nControlPersist 1h\n{block}", []),
    ],
)
def test_settings_that_the_block_makes_harmless_are_admitted(fresh, settings, flags):
    result = Ssh(fresh, settings).run("ssh", *flags, "Gone.vmctl", status=255, env=SECRETS)
    assert ADMITTED in result.stderr


@pytest.mark.parametrize(
    "settings, flags, named",
    [
        ("ForwardAgent yes\nIdentityAgent /a\n{block}", [], "ForwardAgent"),
        ("ForwardAgent $SSH_AUTH_SOCK\n{block}", [], "ForwardAgent"),
        ("IdentityAgent /a\n{block}", ["-A"], "ForwardAgent"),
        ("{block}", ["-Y"], "ForwardX11"),
        ("XAuthLocation /usr/bin/xauth\n{block}", ["-X"], "ForwardX11"),
        ("{block}SendEnv TOK*\n", [], "TOKEN (SendEnv)"),
        ("SetEnv A=b\n{block}", [], "A (SetEnv)"),
        ("{block}RemoteForward /tmp/a /nonexistent\n", [], "RemoteForward"),
        ("{block}", ["-R", "1:localhost:1"], "host.internal"),
        ("{block}", ["-w", "any"], "Tunnel"),
        ("PubkeyAuthentication yes\nPreferredAuthentications publickey\n{block}", [], "Pubkey"),
        ("ControlMaster auto\nControlPath /nonexistent/%C\nControlPersist 1h\n{block}", [], "last"),
    ],
)
def test_an_ssh_that_would_offer_something_is_refused(fresh, settings, flags, named):
    errors = Ssh(fresh, settings).run("ssh", *flags, "last.vmctl", status=255, env=SECRETS).stderr
    assert "refusing this login" in errors and named in errors


@pytest.mark.parametrize("variable", ["VMCTL_HOME", "XDG_DATA_HOME", "HOME"])
def test_the_block_finds_the_program_and_the_state_at_odd_paths(fresh, variable):
    odd = fresh.mkdir(fresh.top / "it's 100% $odd")
    subprocess.run(["tar", "-C", odd, "-xpf", fresh.checkout / "tests/releases/0.1.0.tar.gz"])
    state = next(odd.rglob("sessions")).parent
    place = {"VMCTL_HOME": "data", "XDG_DATA_HOME": "vmctl", "HOME": ".local/share/vmctl"}[variable]
    fresh.mkdir((odd / "new" / place).parent)
    state.rename(odd / "new" / place)
    subprocess.run(["chown", "-R", "%d:%d" % fresh.account, odd], check=True)
    fresh.env[variable] = str(odd / "new")
    shutil.copy(fresh.program, odd)
    (odd / "libvmctl.so.0").symlink_to(fresh.program.parent / "libvmctl.so.0")
    fresh.program = odd / "vmctl"
    assert "has ended" in Ssh(fresh).run("ssh", "last.vmctl", status=255).stderr


def test_only_a_terminal_is_told_where_the_block_goes(fresh):
    result = fresh.run("ssh-config")
    assert result.stderr == "" and fresh.json("ssh-config") == {"config": result.stdout}
    with Terminal(fresh, "ssh-config") as terminal:
        terminal.expect("Include vmctl.conf")


def test_a_policy_that_requires_the_filter_keeps_ssh_off_terminals(fresh, policy):  # noqa: F811
    policy("require: {raw-terminal: no}")
    ssh = Ssh(fresh)
    assert ADMITTED in ssh.run("ssh", "Gone.vmctl", status=255).stderr
    fresh.program, *words = ssh.words("ssh", "Gone.vmctl")
    with Terminal(fresh, *words) as terminal:
        terminal.expect("requires the terminal's filter")


def converse(user, *requests):
    """Gives the answer to each request in turn, from an agent that would never start."""
    server = user.spawn("acp", "shell", "--", "agent", stdin=subprocess.PIPE, cwd="/")
    answers = []
    for request in requests:
        if not isinstance(request, str):
            request = json.dumps(dict(zip(("method", "params"), request), id="a"), default=str)
        server.stdin.write(f"\n{request}\r\n".encode())
        server.stdin.flush()
        answers.append(json.loads(server.stdout.readline()))
    result = user.finish(server)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    return answers


def test_refusals_are_errors_that_a_person_can_read(fresh):
    fresh.write(".vmctl.yaml", "allow: [example.com]\n")
    cases = {
        "your home folder": ("session/new", {"cwd": fresh.home}),
        "vmctl project approve": ("session/new", {"cwd": fresh.project}),
        "No such file": ("session/new", {"cwd": fresh.top / "none"}),
        "whole path": ("session/new", {"cwd": "project"}),
        "another folder": ("session/load", {"cwd": fresh.project, "sessionId": "a"}),
        "has ended": ("session/prompt", {"sessionId": "a"}),
        "agent login": ("authenticate", {}),
        "doesn't pass": ("providers/set", {}),
        "not one JSON-RPC message": "[{}]",
    }
    greeting, *answers = converse(fresh, ("initialize", {"protocolVersion": 2}), *cases.values())
    assert (greeting["result"]["protocolVersion"], greeting["result"]["authMethods"]) == (1, [])
    for words, answer in zip(cases, answers):
        assert words in answer["error"]["message"]


@pytest.mark.parametrize(
    "words, said",
    [
        (["shell"], "acp-command"),
        (["nobody"], "nobody"),
        (["shell", "--detach", "--", "a"], "--detach"),
        (["shell", "--memory", "lots", "--", "a"], "--memory"),
    ],
)
def test_a_wrong_command_line_fails_at_once(fresh, words, said):
    result = fresh.run("acp", *words, status=125)
    assert said in result.stderr and result.stdout == ""
