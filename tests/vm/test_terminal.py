"""Sessions on a real terminal."""

from harness import wait_until
from terminal import Terminal

PROMPT = "$ "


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
