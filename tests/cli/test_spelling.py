"""A value that would silently mean no limit, or name nothing, is refused and spelt out."""

import pytest
from direct import Direct, refused

LOST = "0." + "0" * 400 + "1"


@pytest.mark.parametrize(
    "args, status, spelling",
    [
        ("start --net-quota 0.5", 125, "0.5G or 512M"),
        ("start --disk 0.5", 125, "0.5G or 512M"),
        ("start --project-quota 1.5", 125, "1.5G or 1536M"),
        ("start --memory 0.5", 125, "0.5G or 512M"),
        ("start --net-quota 2.0", 125, "2.0G"),
        ("start --net-quota 0.5B", 125, "0.5G or 512M"),
        ("start --net-quota 0.0001K", 125, "less than one byte"),
        pytest.param(f"start --disk {LOST}G", 125, "less than one byte", id="underflow"),
        ("start --timeout 0.5", 125, "0.5h or 30m"),
        ("start --timeout 0.0000001s", 125, "at least 1s"),
        ("eval --lang c --timeout 1.5 -", 125, "1.5h or 1h30m"),
        ("eval --lang c --max-output 1.5 -", 125, "1.5G"),
        ("prune --max-size 0.5", 2, "0.5G or 512M"),
        ("prune --older-than 0.5", 2, "0.5h or 30m"),
        ("mcp --idle 0.5", 2, "0.5h or 30m"),
        ("start --hide a,b", 125, "--hide a --hide b"),
        ("start --hide a,b", 125, r"'a\,b'"),
        ("start --hide a,", 125, "Write --hide a.\n"),
        ("start --hide *.{pem,key}", 125, "--hide '*.pem' --hide '*.key'"),
        ("start --hide {a,b}/x,c", 125, "--hide a/x --hide b/x --hide c"),
        ("start --unhide a,b", 125, "--unhide a --unhide b"),
        ("start --private a,b", 125, "--private a --private b"),
        ("start --cache a,b", 125, "--cache a --cache b"),
        ("eval --lang c --out a,b -", 125, "--out a --out b"),
        ("eval --lang c --in a,b -", 125, "--in a --in b"),
        ("start --env-file a,b", 125, "--env-file a --env-file b"),
    ],
)
def test_flags(fresh, args, status, spelling):
    args = args.replace("start", "start --dry-run").split()
    assert spelling in fresh.run(*args, status=status, timeout=30).stderr


@pytest.mark.parametrize("mount", ["{0}/a,{0}/b", "{0}/a:/x,{0}/b"])
def test_mounts(fresh, mount):
    fresh.mkdir(fresh.top / "a")
    mount = mount.format(fresh.top)
    said = Direct(fresh).guest("true", f"mount={mount}", status=125).stderr
    assert "--mount " + mount.replace(",", " --mount ") in said


def test_a_mount_may_hold_a_comma(fresh):
    folder = fresh.mkdir(fresh.top / "a,b")
    Direct(fresh).guest("true", f"mount={folder}", rf"mount={folder}:/x\,y")
    [plan] = fresh.data.glob("sessions/*/share.json")
    assert '"/x,y"' in plan.read_text()


FAULTY = {
    "net-quota: 0.5": "0.5G or 512M",
    "disk: 0.5": "0.5G or 512M",
    "timeout: 0.5": "0.5h or 30m",
    "hide: a, b": "hide: [a, b]",
    "private: ['*/a,b']": "private: ['*/a', b]",
    "keep: ~/.a,~/.b": "keep: ['~/.a', '~/.b']",
    "keep-project: ~/.a,~/.b": "keep-project: ['~/.a', '~/.b']",
}


@pytest.mark.parametrize("line", FAULTY)
def test_files(fresh, line):
    file = fresh.write(".vmctl.yaml", line)
    assert FAULTY[line] in fresh.run("agent", "create", "a", "--file", file, status=2).stderr
    if not line.startswith("keep"):  # A project's file may not have those keys at all.
        assert FAULTY[line] in fresh.run("project", "approve", "--yes", status=2).stderr
    file.rename(fresh.mkdir(fresh.home / ".config/vmctl") / "config.yaml")
    assert FAULTY[line] in fresh.run("start", "--dry-run", status=125).stderr


def test_the_users_own_list_of_secrets(fresh):
    fresh.write("../home/.config/vmctl/project.yaml", "secrets: a,b")
    assert "secrets: [a, b]" in Direct(fresh).guest("true", status=125).stderr


@pytest.mark.parametrize("line", FAULTY)
def test_a_stored_definition_opens_but_starts_no_session(fresh, line):
    fresh.write("../home/.config/vmctl/agents/old.yaml", f"description: Old\n{line}\n")
    fresh.write("../home/.config/vmctl/agents/heir.yaml", "extends: old\n")
    assert fresh.json("agent", "show", "old")["description"] == "Old"
    for name in ("old", "heir"):
        said = fresh.run("start", name, "--dry-run", status=125).stderr
        assert "old.yaml:2: " in said and FAULTY[line] in said


def test_a_later_value_corrects_an_earlier_one(fresh):
    """As when a session that was started with the earlier flags is resumed."""
    flags = "--net-quota 0.5 --hide a,b --net-quota 0.5G --hide=-a,b --hide a"
    plan = fresh.json("start", "--dry-run", *flags.split())
    assert plan["net-quota"]["value"] == 512 << 20
    assert [entry["value"] for entry in plan["hide"]] == ["a"]


def test_zero_still_means_no_limit(fresh):
    plan = fresh.json("start", "--dry-run", *"--net-quota 0 --disk 0.0G --timeout 0.0".split())
    assert [plan[key]["value"] for key in ("net-quota", "disk", "timeout")] == [0, 0, 0]


def test_a_name_with_a_comma_can_be_hidden(fresh):
    for name in ("a,b", "c,d", "a", "b"):
        fresh.write(name, "x")
    script = refused("cat a,b", "cat c,d") + "ls"
    assert Direct(fresh).guest(script, r"hide=a\,b", "hide=c[,]d").stdout == "a\nb\n"


def test_an_escaped_comma_is_a_plain_one_in_every_key(fresh):
    fresh.define("private:\n- a\\,b\n- c\\,d\nkeep: ['~/.a\\,b']\n")
    plan = fresh.json("start", "--dry-run", r"--private=-c\,d")
    assert [entry["value"] for entry in plan["private"] + plan["keep"]] == ["a,b", "~/.a,b"]
