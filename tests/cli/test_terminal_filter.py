"""The terminal filter between real programs and a real terminal, and the setting that lifts it."""

import pytest

from harness import CHECKOUT
from screens import assert_unharmed, drawn, filtered, running


def test_vim_is_unharmed():
    source = CHECKOUT / "vmctl/terminal/parser.c"
    with running(f"vim --clean -n -c 'set mouse=a title number spell' {source}") as pane:
        pane.expect("parser.h")
        pane.type("C-f", "C-e", "C-y", ":vsplit", "Enter", "Ogrüße-你好")
        assert_unharmed(pane.output("好"), "好")


def test_tmux_is_unharmed():
    inner = "tmux -u -S inner -f /dev/null new-session 'seq 99; cat' ';' set mouse on"
    with running(f"{inner} ';' set destroy-unattached on ';' split-window -h cat") as pane:
        pane.expect("│")
        pane.type("typed", "Enter")
        assert_unharmed(pane.output("typed"), "typed")


@pytest.mark.parametrize("request_", [b"\033]52;c;Zm9v\a", b"\033]052;c;Zm\n9v\033\\"])
def test_a_terminal_that_would_copy_does_not(request_):
    assert drawn(request_)["clipboard"] == "foo\n"
    assert drawn(filtered(request_))["clipboard"] == ""


def is_raw(user, *flags):
    plan = user.json("start", "--dry-run", *flags)
    return plan.get("raw-terminal", {}).get("value", False)


def test_only_the_flag_lifts_the_filter_under_the_strict_profile(fresh):
    assert not is_raw(fresh)
    fresh.define("raw-terminal: true")
    assert is_raw(fresh)
    assert not is_raw(fresh, "--profile", "strict")
    assert is_raw(fresh, "--profile", "strict", "--raw-terminal")


def test_a_project_lifts_the_filter_only_once_approved(fresh):
    fresh.write(".vmctl.yaml", "raw-terminal: true\n")
    assert "not approved" in fresh.run("start", "--dry-run", status=125).stderr
    fresh.run("project", "approve", "--yes")
    assert is_raw(fresh)
    assert not is_raw(fresh, "--profile", "strict")
