"""Changes inside containers read as their own paths, on made-up disks."""

import base64
import hashlib
import json

import pytest

from disks import (
    ACCOUNTS,
    APP,
    APP_CONFIG,
    APP_STATE,
    DATA,
    DB,
    DOCKER,
    HOME_VOLUME,
    IMAGE,
    STATUS,
    change_in_containers,
    diff,
    levels,
    store_with_containers,
)


@pytest.fixture(scope="module")
def store(new_user):
    return store_with_containers(new_user())


@pytest.fixture(scope="module")
def changed(store):
    edit = store.edit()
    expected = change_in_containers(edit)
    return store.end(edit), expected


def rules(result):
    return {each["path"]: [flag["rule"] for flag in each["flags"]] for each in result["disk"]}


def written(path, content, append=False):
    digest = hashlib.sha256(content.encode()).hexdigest()
    return dict(type="setup", path=path, size=len(content), digest=digest, append=append)


def test_copies_whiteouts_and_opaque_folders_read_as_the_container_saw_them(store, changed):
    session, expected = changed
    result = diff(store.user, session, "--patch")
    assert {each["path"]: each["change"] for each in result["disk"]} == expected
    patches = {each["path"]: each.get("patch") for each in result["disk"]}
    lines = "".join(f" {line}\n" for line in ACCOUNTS.splitlines())
    assert patches["/etc/passwd"].endswith(f"{lines}+eve:x:0:0::/:/bin/sh\n")
    assert "--- a/VM:/etc/passwd" in patches["VM:/etc/passwd"]
    assert rules(result)["/etc/passwd"] == rules(result)["VM:/etc/passwd"] == ["accounts"]
    assert rules(result)["db:/var/log/old.log"] == ["log-removed"]


def test_every_view_has_those_paths(store, changed):
    user, session = store.user, changed[0]
    user.run("session", "report", session, "-o", "report.html")
    views = [
        user.run("session", "diff", session, *flags).stdout
        for flags in (["--all"], ["--format", "sarif"])
    ] + [(user.project / "report.html").read_text()]
    for text in views:
        assert "etc/passwd" in text and "var/log/old.log" in text and "overlay2" not in text
    for path in "/opt/tool/d", "/data/dump.rdb":
        assert session in [each["id"] for each in user.json("session", "ls", "--file", path)]
    for path, found in {
        "/etc/passwd": ["/etc/passwd", "VM:/etc/passwd"],
        "VM:/etc": ["VM:/etc/passwd"],
        "/data": ["db:/data/dump.rdb"],
    }.items():
        assert list(levels(diff(user, session, path))) == found


def test_a_copy_is_of_the_containers_files(store, changed):
    def copy(path, **options):
        target = store.user.project / hashlib.sha256(path.encode()).hexdigest()
        store.user.run("session", "cp", f"{changed[0]}:{path}", target, **options)
        return target

    assert "eve" in copy("/etc/passwd").read_text()
    assert sorted(each.name for each in copy("/opt/tool").iterdir()) == ["a", "d"]
    assert copy("VM:/etc/passwd").read_text() == ""
    assert copy("db:/data/dump.rdb").read_text() == "\0new"
    assert (copy("db:/") / "data/old.rdb").exists()
    for missing in "/etc/fstab", "other:/etc/passwd":
        assert not copy(missing, status=1).exists()


def test_rules_packages_and_folds_go_by_the_containers_paths(store):
    edit = store.edit()
    edit.put(f"{APP}/work/dev/.profile", "run-me\n")
    edit.put(f"{HOME_VOLUME}/authorized_keys")
    edit.put(f"{APP}/bin/sh", "another shell")
    edit.put(f"{APP}/opt/python/__pycache__/module.cpython-311.pyc", b"\xa7\r\r\n" + bytes(12))
    for top in APP, DB:
        edit.put(f"{top}/var/lib/dpkg/status", STATUS + STATUS.replace("tool", "new"))
        edit.put(f"{top}/var/lib/dpkg/info/new.list", "/usr/bin/new\n/sbin/new\n")
    for path in f"{APP}/usr/bin/new", f"{APP}/sbin/new", "/usr/bin/new":
        edit.put(path, mode=0o755)
    for number in range(30):
        edit.put(f"{DB}/tmp/many/{number}")
    edit.put(f"{DATA}/dump.rdb", "\0new")
    result = diff(store.user, store.end(edit))
    found, by_path = rules(result), {each["path"]: each for each in result["disk"]}
    assert found["/work/dev/.profile"] == ["shell-profile"]
    assert found["/work/dev/.ssh/authorized_keys"] == ["ssh-access"]
    assert found["/bin/sh"] == ["system-program"]
    assert found["/usr/bin/new"] == found["/sbin/new"] == ["sideloaded"]
    assert found["VM:/usr/bin/new"] == ["new-program"]
    assert [each["name"] for each in result["packages"]] == ["new", "db:new"]
    assert by_path["db:/tmp/many/7"]["fold"] == "db:/tmp/many"
    assert by_path["db:/data/dump.rdb"]["routine"] == "sidecar-data"


def test_alpines_packages_account_for_their_files(fresh):
    def record(name, version, files):
        text = f"C:Q1=\nP:{name}\nV:{version}\n"
        for path, content in files.items():
            folder, file = path.rsplit("/", 1)
            digest = base64.b64encode(hashlib.sha1(content.encode()).digest()).decode()
            text += f"F:{folder}\nR:{file}\na:0:0:755\nZ:Q1{digest}\n"
        return text + "\n"

    program, installed = "\0" * 9000, "/lib/apk/db/installed"
    stays = record("busybox", "1", {"bin/sh": ""})
    goes = record("tool", "1", {"etc/motd": ""})
    store = store_with_containers(fresh, [(installed, stays + goes)])
    files = {"bin/new": program, "usr/bin/edited": program, "usr/bin/link": "/bin/new"}
    edit = store.edit()
    edit.put(APP + installed, stays + record("new", "2-r0", files))
    edit.put(f"{APP}/bin/new", program, mode=0o755)
    edit.put(f"{APP}/usr/bin/edited", program + "!", mode=0o755)
    edit.put(f"{APP}/usr/bin/link", link="/bin/new")
    edit.put(f"{APP}/bin/sh", "another shell")
    edit.put_whiteout(f"{APP}/etc/motd")
    result = diff(fresh, store.end(edit))
    flagged = [path for path, level in levels(result).items() if level]
    assert flagged == ["/bin/sh", "/usr/bin/edited"]
    packages = [(each["manager"], each["name"], each["change"]) for each in result["packages"]]
    assert packages == [("apk", "new", "installed"), ("apk", "tool", "removed")]


def test_an_idle_session_has_no_flag(store):
    edit = store.edit()
    bundle, more = "/etc/ssl/certs/ca-certificates.crt", "the session's authority\n"
    for top in "", APP, DB:
        edit.put(top + bundle, "the usual authorities\n" + more)
    edit.put(f"{APP}/work/dev/.gitconfig", "[core]\nhookspath = x\n")
    edit.do(f"mkdir {APP}/project", f"mkdir {DOCKER}/overlay2/app/merged")
    edit.put_whiteout(f"{DOCKER}/overlay2/app/work/work/#1f")
    edit.put(f"{APP_STATE}/config.v2.json", APP_CONFIG.replace("7", "0").replace(":0}", ":1}"))
    edit.put(f"{APP_STATE}/a1-json.log", "started\nstopped\n")
    edit.put(f"{DB}/run/redis.pid")
    log = [written(bundle, more, True), written("~/.gitconfig", "[core]\nhookspath = x\n")]
    result = diff(store.user, store.end(edit, log, project="/project"), "--fail-on", "low")
    assert all("routine" in each for each in result["disk"]) and len(result["disk"]) > 9


@pytest.mark.parametrize(
    "user, env, sudo, home",
    [("", [], True, "/root"), ("0:0", [], False, "/home/agent"), ("dev", ["HOME=/h"], True, "/h")],
)
def test_what_vmctl_wrote_is_in_the_home_of_whoever_ran(fresh, user, env, sudo, home):
    store = store_with_containers(fresh, env=env, user=user)
    edit = store.edit()
    for each in home, "/work/dev":
        edit.put(f"{APP}{each}/.bashrc")
    session = store.end(edit, [written("~/.bashrc", "x\n")], sudo=sudo)
    found = {each["path"]: each.get("routine") for each in diff(fresh, session)["disk"]}
    assert (found[f"{home}/.bashrc"], found["/work/dev/.bashrc"]) == ("set-up", None)


def test_what_is_done_from_outside_shows(store):
    edit = store.edit()
    edit.poke(f"{IMAGE}/usr/bin/tool", 9000)
    edit.put(f"{IMAGE}/etc/motd", "below another layer's file")
    edit.put_whiteout(f"{IMAGE}/etc/new")
    edit.put(f"{DOCKER}/overlay2/app/work/work/#2")
    edit.put(f"{DOCKER}/overlay2/app/merged/below-the-mount")
    edit.put(f"{APP_STATE}/config.v2.json", APP_CONFIG.replace("sleep", "other"))
    edit.put(f"{APP_STATE}/hostconfig.json", '{"Privileged":true}')
    edit.put(f"{APP_STATE}/a1-json.log", "nothing happened\n")
    edit.put(f"{APP_STATE}/hosts", "192.0.2.1 localhost\n")
    edit.put("/etc/sudoers")
    found = levels(diff(store.user, store.end(edit)))
    assert found.pop("/etc/hosts") == "medium"
    assert found.pop(f"VM:{DOCKER}/overlay2/app/merged") is None
    assert {"/usr/bin/tool", "db:/usr/bin/tool", "VM:/etc/sudoers"} < set(found)
    assert len(found) == 11 and set(found.values()) == {"high"}


def test_nothing_hides_by_posing_as_overlayfs(store):
    edit = store.edit()
    edit.put_whiteout(f"{APP}/tmp/laden")
    edit.put(f"{APP}/etc/motd", "one\ntwo\n")
    edit.put(f"{DB}/data/below-the-volume", mode=0o4755)
    edit.put(f"{APP}/tmp/.wh.old")
    edit.do(f"ea_set {APP}/tmp/laden trusted.note secret")
    edit.do(f"ea_set {APP}/etc/motd trusted.overlay.origin {'secret' * 20}")
    edit.do(f"ea_set {APP}/etc trusted.overlay.redirect /tmp")
    edit.do(f"sif {APP}/tmp mode {0o40755}", f"ea_set {APP} trusted.overlay.opaque y")
    assert rules(diff(store.user, store.end(edit))) == {
        "/etc": ["redirected"],
        "/etc/motd": ["tagged"],
        "/tmp/.wh.old": ["hidden-temporary"],
        "/tmp/laden": ["device"],
        "db:/data/below-the-volume": ["set-id"],
    }


def test_a_layer_that_became_a_link_is_not_followed(store):
    edit = store.edit()
    edit.do(f"rm {DB}/started", f"rmdir {DB}", f"symlink {DB} /etc")
    edit.put(f"{DATA}/dump.rdb")
    found = levels(diff(store.user, store.end(edit)))
    assert found == {f"VM:{DB}": "high", f"VM:{DB}/started": "high", f"VM:{DATA}/dump.rdb": "low"}


def test_a_build_cannot_rename_the_vms_own_folders(fresh):
    claimed = {"id": "a1", "image": "debian", "layers": ["/etc"], "mounts": []}
    store = store_with_containers(fresh, all=[claimed])
    edit = store.edit()
    edit.put("/etc/sudoers")
    assert rules(diff(fresh, store.end(edit))) == {"/etc/sudoers": ["sudoers"]}


def test_a_redacted_export_has_no_containers_password_hashes(store):
    edit = store.edit()
    for top in "", APP, DB:
        edit.put(f"{top}/etc/shadow", "dev:made-up-hash:1\n")
    store.user.run("session", "export", store.end(edit), "-o", "shared")
    result = diff(store.user, "./shared", "--patch")
    assert {"/etc/shadow", "VM:/etc/shadow", "db:/etc/shadow"} <= set(levels(result))
    assert "made-up-hash" not in json.dumps(result)
