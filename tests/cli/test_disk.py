"""The ext4 engine and the risk rules, on made-up disks."""

import hashlib
import os
import stat

import pytest

from disks import STATUS, SYSTEM, Store, change_at_random, diff, levels, random_files


@pytest.fixture(scope="module")
def store(new_user):
    return Store(new_user())


@pytest.mark.parametrize("seed, options", [(1, ()), (2, ()), (3, ("-O", "^extent,^64bit"))])
def test_random_changes_are_found_and_nothing_else(fresh, seed, options):
    files = random_files(seed)
    store = Store(fresh, files, options=options)
    edit = store.edit()
    expected = change_at_random(edit, files, seed)
    result = diff(fresh, store.end(edit))
    assert {each["path"]: each["change"] for each in result["disk"]} == expected
    assert result["disk_summary"]["engine"] == "ext4"


def test_an_untouched_disk_has_no_changes_and_is_not_written(store):
    session = store.end(store.edit())
    assert diff(store.user, session, "--fail-on", "low")["disk"] == []
    store.user.run("session", "verify", session)


def test_a_change_says_what_differs_and_has_a_patch(store):
    edit = store.edit()
    edit.write("/home/agent/notes", "one\n2\nthree\n", mode=0o600, replace=True)
    edit.do("sif /home/agent/notes uid 7", "ea_set /home/agent/notes user.a b")
    edit.write("/tmp/\x1b]0;x\udcff", "\x1b[2J\n")
    session = store.end(edit)
    notes, odd = diff(store.user, session, "--patch")["disk"]
    assert notes["what"] == ["content", "mode", "owner", "attributes"]
    assert (notes["old_mode"], notes["mode"], notes["attributes"]) == ("0644", "0600", ["user.a"])
    assert "-two\n+2\n" in notes["patch"]
    assert odd["path"] == "/tmp/\x1b]0;x\\xff"
    assert "\x1b" not in store.user.run("session", "diff", session).stdout


def test_a_patch_too_long_to_send_hides_no_change(store):
    edit = store.edit()
    # Each of these bytes takes six in JSON.
    edit.write("/etc/passwd", ("\x01" * 1023 + "\n") * 3072, replace=True)
    (change,) = diff(store.user, store.end(edit), "--patch")["disk"]
    assert change["flags"][0]["level"] == "high" and "patch" not in change


def test_noise_is_folded_with_its_count_but_never_a_flagged_file(store):
    edit = store.edit()
    for name in ("quiet-1", "quiet-2"):
        edit.write(f"/var/cache/{name}", "x")
    edit.write("/var/cache/loud", "x", mode=0o4755)
    session = store.end(edit)
    text = store.user.run("session", "diff", session, "--fail-on", "high", status=3).stdout
    assert "/var/cache/loud" in text and "quiet" not in text
    assert any("2" in line and "caches" in line for line in text.splitlines())
    assert len(diff(store.user, session)["disk"]) == 3


def test_only_just_what_vmctl_wrote_counts_as_its_set_up(store):
    path, added = "/etc/ssl/certs/ca-certificates.crt", "vmctl's own\n"
    old = SYSTEM[path[1:]]
    log = [dict(type="setup", path=path, append=True, size=len(added))]
    log[0]["digest"] = hashlib.sha256(added.encode()).hexdigest()
    for content, mode, level in [
        (old + added, 0o644, None),
        (old + added, 0o666, "high"),
        (old + added + "evil\n", 0o644, "high"),
        (old + "evil\n" + added, 0o644, "high"),
        (old.upper() + added, 0o644, "high"),
    ]:
        edit = store.edit()
        edit.write(path, content, mode, replace=True)
        assert levels(diff(store.user, store.end(edit, log))) == {path: level}


@pytest.mark.parametrize(
    "path, added, level",
    [
        ("/etc/passwd", "svc:x:110:110::/:/usr/sbin/nologin\n", "low"),
        ("/etc/passwd", "svc:x:0:110::/:/usr/sbin/nologin\n", "high"),
        ("/etc/passwd", "svc:x:110:110::/:/bin/sh\n", "high"),
        ("/etc/group", "svc:x:110:\n", "low"),
        ("/etc/group", "svc:x:110:agent\n", "high"),
        ("/var/log/old.log", "second line\n", None),
        ("/home/agent/notes", "token=ghp_" + "a1" * 18 + "\n", "medium"),
    ],
)
def test_what_was_added_decides_the_level(store, path, added, level):
    edit = store.edit()
    edit.write(path, SYSTEM[path[1:]] + added, replace=True)
    assert levels(diff(store.user, store.end(edit))) == {path: level}


def test_packages_are_summarised_and_lower_only_their_own_files_flags(store):
    edit = store.edit()
    new = "Package: new\nStatus: install ok installed\nVersion: 2:3-4\n\n"
    edit.write("/var/lib/dpkg/status", STATUS.replace("1.0", "1.1") + new, replace=True)
    edit.write("/var/lib/dpkg/info/new:amd64.list", "/etc/systemd/system/new.service\n/bin/new\n")
    digest = hashlib.md5(b"newer").hexdigest()
    edit.write("/var/lib/dpkg/info/tool.md5sums", f"{digest}  usr/bin/tool\n")
    edit.write("/usr/bin/tool", "newer", replace=True)
    edit.write("/usr/bin/new", "x", mode=0o4755)
    for unit in ("new", "other"):
        edit.write(f"/etc/systemd/system/{unit}.service", "[Unit]\n")
    edit.do("mkdir /tmp/site-packages", "mkdir /tmp/site-packages/six-1.16.0.dist-info")
    result = diff(store.user, store.end(edit))
    assert [(p["change"], p["name"], p["version"]) for p in result["packages"]] == [
        ("installed", "new", "2:3-4"),
        ("changed", "tool", "1.1"),
        ("installed", "six", "1.16.0"),
    ]
    assert {path: level for path, level in levels(result).items() if level} == {
        "/etc/systemd/system/new.service": "medium",
        "/etc/systemd/system/other.service": "high",
        "/usr/bin/new": "medium",
        "/usr/bin/tool": "low",
    }


def test_the_user_adds_rules_and_switches_others_off(fresh):
    store = Store(fresh)
    edit = store.edit()
    edit.write("/tmp/mine", "x")
    edit.write("/etc/ld.so.preload", "x")
    session = store.end(edit)
    rules = fresh.mkdir(fresh.home / ".config/vmctl/risks") / "disk.yaml"
    rules.write_text("mine: {level: low, why: Mine., paths: [/tmp/m*]}\npreload: {level: off}\n")
    assert levels(diff(fresh, session)) == {"/etc/ld.so.preload": None, "/tmp/mine": "low"}
    fresh.run("session", "diff", session, "--fail-on", "medium")
    rules.write_text("mine: {level: lo}\n")
    assert "disk.yaml:1" in fresh.run("session", "diff", session, status=1).stderr


def test_blocks_of_a_deleted_file_are_a_count_and_no_flag(store):
    edit = store.edit()
    edit.write("/tmp/gone", b"x" * 4096 * 10)
    edit.do("rm /tmp/gone")
    result = diff(store.user, store.end(edit), "--fail-on", "low")
    assert (result["disk"], result["disk_summary"]["unowned_blocks"]) == ([], 10)


def test_a_huge_sparse_file_is_not_read_and_is_copied_with_its_holes(store):
    edit = store.edit()
    edit.do(f"sif /home/agent/notes size {1 << 42}")
    session = store.end(edit)
    (change,) = diff(store.user, session, "--patch", timeout=60)["disk"]
    assert (change["size"], change["what"]) == (1 << 42, ["content"])
    store.user.run("session", "cp", f"{session}:notes", "sparse", timeout=60)
    copy = store.user.project / "sparse"
    assert copy.stat().st_size == 1 << 42 and copy.stat().st_blocks < 1000
    copy.unlink()


DAMAGE = {
    "two names, or holds itself": lambda edit: edit.do("ln /home /home/agent/loop"),
    "free or invalid": lambda edit: edit.do("sif /tmp/old links_count 0"),
    "checksum": lambda edit: edit.poke("/etc", 40),
    "outside the disk": lambda edit: edit.do("sif /usr/bin/tool block[5] 99999999"),
    "not an ext4": lambda edit: edit.invert(1024 + 56),
    "journal": lambda edit: edit.do("feature needs_recovery"),
}


@pytest.mark.parametrize("problem", DAMAGE)
def test_a_damaged_file_system_is_an_error_and_never_no_changes(store, problem):
    edit = store.edit()
    DAMAGE[problem](edit)
    result = store.user.run("session", "diff", store.end(edit), "--engine", "ext4", status=1)
    assert problem in result.stderr and "--engine guestfs" in result.stderr
    assert result.stdout == ""


def test_a_damaged_layer_is_an_error(store):
    session = store.end(store.edit())
    os.truncate(store.user.data / "sessions" / session / "disk.qcow2", 20)
    assert "can't read" in store.user.run("session", "diff", session, status=1).stderr


def test_cp_reads_an_ended_session(store):
    user = store.user.in_new_project()
    edit = store.edit()
    edit.do(
        "mkdir /out", "mkdir /out/sub", "symlink /out/link /etc/passwd", "symlink /way tmp/../out"
    )
    edit.write("/out/sub/program", "x" * 3000000, mode=0o4755)
    edit.do("cd /out", "mknod device c 1 3", "cd /", "symlink /loop /loop")
    session = store.end(edit, project="/work")
    user.run("session", "cp", f"{session}:/way", "copy")
    copy = user.project / "copy"
    assert sorted(path.name for path in copy.rglob("*")) == ["link", "program", "sub"]
    assert os.readlink(copy / "link") == "/etc/passwd"
    assert (copy / "sub/program").read_text() == "x" * 3000000
    assert (copy / "sub/program").stat().st_mode & (stat.S_ISUID | stat.S_IXUSR) == stat.S_IXUSR
    user.run("session", "cp", f"{session}:/out/link", ".")
    assert (user.project / "link").read_text() == SYSTEM["etc/passwd"]
    for path, problem in {"/no": "no such", "/loop": "no end", "a": "the project is not"}.items():
        assert problem in user.run("session", "cp", f"{session}:{path}", "x", status=1).stderr
    assert not (user.project / "x").exists()
