"""Sessions on a real terminal."""

import subprocess

from harness import Session, wait_until
from terminal import Terminal

PROMPT = "$ "
COPY = "\033]52;c;Zm9v\a"
PRINT_COPY = r"printf 'a\033]52;c;Zm9v\007b'"
NOTICE = "vmctl: the guest asked to set your clipboard"


def test_a_shell_has_size_signals_and_job_control(vmctl):
    before = vmctl.leftovers()
    with Terminal(vmctl, "start", term="unheard-of") as terminal:
        terminal.expect(PROMPT)
        terminal.type("stty size\r")
        terminal.expect("30 100")
        terminal.type("until [ \"$(stty size)\" = '41 132' ]; do sleep .1; done; tput cols\r")
        terminal.resize(41, 132)
        terminal.expect("\r132\r\n")

        terminal.type("sh -c 'echo $((6*7)); exec sleep 999'\r")
        terminal.expect("42\r\n")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("bg; sh -c 'echo $((6*8)); exec sleep 999'\r")
        terminal.expect("48\r\n")
        terminal.type("\x03")
        terminal.expect(PROMPT)
        terminal.type("echo status=$? jobs=$(jobs -r | wc -l)\r")
        terminal.expect("status=130 jobs=1")

        terminal.type("nano\r")
        terminal.expect("GNU nano")
        terminal.type("\x18")
        terminal.expect(PROMPT)
        terminal.type("exit 7\r")
        assert terminal.wait() == 7
    assert vmctl.leftovers() == before


def test_a_time_limit_puts_the_terminal_back(vmctl):
    before = vmctl.leftovers()
    script = r"printf '\033[?1049h\033[?25l'; sleep 999"
    with Terminal(vmctl, "start", "--timeout", "3", "--", "sh", "-c", script) as terminal:
        assert terminal.wait() == 124
        terminal.expect("\033[?1049l\033[?25h")
        terminal.expect("time limit")
    assert vmctl.leftovers() == before


def test_ctrl_c_ends_the_command(vmctl):
    before = vmctl.leftovers()
    with Terminal(vmctl, "start", "--", "sh", "-c", "echo ready; exec sleep 999") as terminal:
        terminal.expect("ready")
        terminal.type("\x03")
        assert terminal.wait() == 130
    assert vmctl.leftovers() == before


def test_a_held_change_is_asked_about_and_the_status_stays(vmctl):
    user = vmctl.in_new_project()
    script = "echo export A=1 >.envrc; echo x >.nvim.lua; rm .nvim.lua; echo ready; read x; exit 7"
    with Terminal(user, "start", "--", "sh", "-c", script) as terminal:
        terminal.expect("ready")
        terminal.type("\ry\r")
        terminal.expect("never had them: .nvim.lua")
        terminal.expect("+export A=1")
        terminal.expect("[y/N] ")
        assert not (user.project / ".envrc").exists()
        terminal.type("y\r")
        assert terminal.wait() == 7
    assert (user.project / ".envrc").read_text() == "export A=1\n"


def test_a_closed_terminal_ends_the_session(vmctl):
    before = vmctl.leftovers()
    with Terminal(vmctl, "start") as terminal:
        terminal.expect(PROMPT)
        terminal.hang_up()
        assert terminal.process.wait(120) == 129
    assert vmctl.leftovers() == before
    assert vmctl.json("session", "show", "last")["state"] == "ended"


def test_a_detached_session_can_be_attached_and_left(vmctl):
    session = vmctl.detach("--name", "work", command=())
    assert "is running" in vmctl.run("start", "--name", "work", status=125).stderr

    with Terminal(vmctl, "session", "attach", "work") as terminal:
        terminal.expect("agent@work")
        terminal.type("kept=$((6*7)); stty size\r")
        terminal.expect("30 100")
        terminal.type("head -c 2000000 /dev/zero; touch unread\r\x1d")
        assert terminal.wait() == 0
        terminal.expect("keeps running")
    wait_until((vmctl.project / "unread").exists)

    with Terminal(vmctl, "session", "attach", session.id[:5]) as terminal:
        terminal.expect("agent@work")
        terminal.type("echo $kept; exit 3\r")
        terminal.expect("42\r\n")
        assert terminal.wait() == 3
    assert session.show()["exit_code"] == 3


def shown(user, *args, **redirected):
    with Terminal(user, *args, **redirected) as terminal:
        assert terminal.wait() == 0
        return terminal.output.decode()


def test_the_clipboard_is_neither_set_nor_read(vmctl):
    script = rf"""
        {PRINT_COPY}; read line; printf '\033]0;own title\007'; read line
        printf '\033]52;c;?\007'; yes "$(printf '\033]52;c;Zm9v\007')" | head -n 30000 | tr -d '\n'
    """
    with Terminal(vmctl, "start", "--profile", "strict", "--", "sh", "-c", script) as terminal:
        terminal.expect(f"\033]9;{NOTICE}")
        terminal.type("\n")
        terminal.expect(f"own title\a\033]2;{NOTICE}")
        terminal.type("\n")
        assert terminal.wait() == 0
        terminal.expect("\033[23;2t")
        terminal.expect(NOTICE)
    assert b"]52" not in terminal.output and terminal.output.count(b"\033]9;") <= 5

    entries = Session(vmctl, "last").log("--type", "clipboard")
    sets = [entry["count"] for entry in entries if entry["action"] == "set"]
    assert sets[0] == 1 and sets[-1] > 15000 and len(sets) < 25
    assert [entry["count"] for entry in entries if entry["action"] == "read"] == [1]
    assert {entry["source"] for entry in entries} == {"host"} and "Zm9v" not in str(entries)
    assert "clipboard action=set count=1\n" in vmctl.run("session", "log", "last").stdout
    replay = shown(vmctl, "session", "replay", "last", "--speed", "0")
    assert replay.startswith("ab") and "\033" not in replay


def test_each_stream_is_filtered_if_it_is_a_terminal(vmctl):
    session = vmctl.detach(command=("sh", "-c", f"{PRINT_COPY}; exec sleep infinity"))
    wait_until(lambda: session.log("--type", "clipboard"))

    def run(script, *flags, **redirected):
        words = "session", "exec", session.id, *flags, "--", "sh", "-c", script
        return shown(vmctl, *words, **redirected)

    output = run(PRINT_COPY)
    assert COPY not in output and f"\033[23;2t{NOTICE}" in output
    assert run(PRINT_COPY, "--raw-terminal") == f"a{COPY}b"
    assert run(PRINT_COPY, "--quiet", stdin=subprocess.DEVNULL) == "ab"
    with open(vmctl.top / "piped", "w+") as file:
        assert run(f"{PRINT_COPY}; {PRINT_COPY} >&2", "--quiet", stdout=file) == "ab"
    assert (vmctl.top / "piped").read_text() == f"a{COPY}b"
    halves = r"printf '\033'; sleep .3; printf ']52;c;Zm9v\007' >&2"
    assert run(halves, stdin=subprocess.DEVNULL) == COPY[1:]

    for flags, is_passed_on in ([], False), (["--raw-terminal"], True):
        with Terminal(vmctl, "session", "attach", session.id, *flags) as terminal:
            terminal.expect(f"a{COPY}b" if is_passed_on else "ab")
            terminal.type("\x1d")
            assert terminal.wait() == 0
            terminal.expect(NOTICE)
        assert (COPY.encode() in terminal.output) == is_passed_on


def test_a_raw_session_is_raw_for_its_further_commands(vmctl):
    session = vmctl.detach("--raw-terminal")
    assert shown(vmctl, "session", "exec", session.id, "--", "sh", "-c", PRINT_COPY) == f"a{COPY}b"
    assert session.log("--type", "clipboard") and session.show()["warnings"] == []


def test_a_raw_eval_only_draws_on_a_terminal(vmctl):
    code = vmctl.write("code", rf"{PRINT_COPY}; printf '\033[6n\033[31mred'")
    output = shown(vmctl, "eval", "--quiet", "--raw", "--lang", "shell", code)
    assert output == "ab\033[31mred\033[m"
