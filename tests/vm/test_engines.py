"""The guestfs engine, beside the ext4 engine, on small made-up disks."""

import pytest

from disks import Store, change_at_random, diff, levels, random_files

SEED = 7


@pytest.fixture(scope="module")
def store(new_user, built):
    store = Store(new_user(), random_files(SEED))
    store.borrow_appliance(built)
    return store


def test_both_engines_agree_on_random_changes(store):
    edit = store.edit()
    expected = change_at_random(edit, random_files(SEED), SEED)
    edit.put("/opt/m.py", "a = 1\n")
    edit.put("/opt/__pycache__/m.x.pyc", b"..\r\n" + bytes(8) + b"\6\0\0\0Z\6system")
    edit.do("sif /opt/m.py flags 0x80010")
    expected |= dict.fromkeys(edit.made, "added")
    session = store.end(edit)
    quick, thorough = (
        diff(store.user, session, "--patch", "--engine", name) for name in ("ext4", "guestfs")
    )
    assert thorough["disk_summary"]["engine"] == "guestfs"
    assert quick["disk"] == thorough["disk"]
    rules = {flag["rule"] for each in thorough["disk"] for flag in each["flags"]}
    assert {"locked", "foreign-bytecode"} <= rules
    assert {each["path"]: each["change"] for each in quick["disk"]} == expected


def test_a_write_that_is_only_in_the_journal_and_a_loop_are_found(store):
    edit = store.edit()
    block = int(edit.ask("bmap /usr/bin/tool 20"))
    content = edit.image.with_name("block")
    content.write_bytes(b"x" * 4096)
    edit.do("ln /home /home/agent/loop", "jo", f"jw -b {block} {content}", "jc")
    session = store.end(edit)
    result = diff(store.user, session)
    assert levels(result) == {"/usr/bin/tool": "high", "/home/agent/loop": "high"}
    assert "journal" in result["disk_summary"]["fallback_reason"]
    store.user.run("session", "verify", session)
