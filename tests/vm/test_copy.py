"""Agents that extend others, and the host's files that they bring in."""

import pytest


def test_a_start_copies_one_way_and_an_heir_needs_no_build(built, new_user):
    user = new_user().borrow_images(built)
    notes = user.write(user.home / ".config/tool/notes", "first\n")
    user.write("../tool.conf", "setting\n")
    user.define("extends: shell\ncopy: [~/.config/tool, 'tool.conf:/etc/']\nenv: {A: a}", "heir")
    user.define("extends: heir\nenv: {B: b}", "last-heir")
    script = "echo $A$B; cat /etc/tool.conf; cd ~/.config/tool; cat notes; echo guest >notes"
    result = user.run("start", "last-heir", "--", "sh", "-ec", script)
    assert result.stdout == "ab\nsetting\nfirst\n" and "Provisioning" not in result.stderr
    assert notes.read_text() == "first\n"
    notes.write_text("second\n")
    assert user.sh("cat ~/.config/tool/notes", "heir") == "second\n"
    changes = user.json("session", "diff", "last", "--only", "disk")["disk"]
    assert [change["path"] for change in changes if "routine" not in change] == []


@pytest.mark.parametrize("source, words", [("missing", "Put it there"), ("link", "a link out of")])
def test_a_source_that_is_missing_or_planted_is_refused(built, new_user, source, words):
    user = new_user().borrow_images(built)
    (user.project / "link").symlink_to(user.write(user.home / "key", "private"))
    user.define(f"copy: [{user.project}/{source}]")
    for flags in [], ["--share", "none", "--project", user.project]:
        assert words in user.run("start", *flags, "--", "true", status=125).stderr
