"""verify and export, on made-up sessions."""

import io
import json
import tarfile

import pytest

from disks import Store, chain, diff, run

TALLY = dict(since="2026-01-01T12:00:00Z", count=1, bytes_sent=0, bytes_received=0)
NET = [
    dict(type="net", host=host, port=443, protocol="tcp", verdict="allow", **TALLY)
    for host in ("a.test", "b.test")
]


@pytest.fixture(scope="module")
def store(new_user):
    return Store(new_user())


@pytest.fixture
def sealed(store):
    edit = store.edit()
    edit.write("/etc/ld.so.preload", "/tmp/x.so\n")
    return store.user.data / "sessions" / store.end(edit, NET)


def failed_checks(user, session, *flags, status=1):
    result = user.json("session", "verify", session, *flags, status=status)
    return {check["name"] for check in result["checks"] if not check["ok"]}


TAMPERING = {
    "edited": (lambda lines: [line.replace("a.test", "c.test") for line in lines], "log"),
    "one line cut": (lambda lines: lines[:2] + lines[3:], "log"),
    "start cut": (lambda lines: lines[1:], "log"),
    "end cut": (lambda lines: lines[:-1], "seal"),
    "emptied": (lambda lines: [], "seal"),
    "reordered": (lambda lines: [*lines[:2], lines[3], lines[2], *lines[4:]], "log"),
    "seal edited": (lambda lines: [*lines[:-1], lines[-1].replace("12:00", "13:00")], "record"),
    "added to": (lambda lines: lines + [lines[2]], "seal"),
}


@pytest.mark.parametrize("how", TAMPERING)
def test_a_changed_log_is_detected(store, sealed, how):
    change, check = TAMPERING[how]
    log = sealed / "log.jsonl"
    log.write_text("".join(change(log.read_text().splitlines(keepends=True))))
    assert check in failed_checks(store.user, sealed.name)


def test_a_changed_disk_or_record_is_detected(store, sealed):
    assert failed_checks(store.user, sealed.name, status=0) == set()
    run("qemu-io", "-c", "write 60M 1", sealed / "disk.qcow2")
    assert failed_checks(store.user, sealed.name) == {"disk"}
    record = sealed / "session.json"
    record.write_text(record.read_text().replace('"exit_code": 0', '"exit_code": 1'))
    assert failed_checks(store.user, sealed.name) == {"disk", "record"}


def test_a_changed_clean_disk_is_detected(fresh):
    store = Store(fresh)
    session = store.end(store.edit())
    run("qemu-io", "-c", "write 60M 1", store.layer / "disk.qcow2")
    assert failed_checks(fresh, session) == {"image"}


def test_only_the_digest_shows_a_log_that_was_written_anew(store, sealed):
    user, log, record = store.user, sealed / "log.jsonl", sealed / "session.json"
    noted = user.json("session", "show", sealed.name)["digest"]
    user.run("session", "verify", sealed.name, "--digest", noted.upper())
    text, digest = chain(json.loads(line) for line in log.open() if "a.test" not in line)
    log.write_text(text)
    record.write_text(record.read_text().replace(noted, digest))
    assert "--digest" in user.run("session", "verify", sealed.name).stderr
    assert failed_checks(user, sealed.name, "--digest", noted) == {"digest"}
    user.run("session", "verify", sealed.name, "--digest", noted[:8], status=2)


def hand_over(archive, user):
    return user.write("export.tar.zst", archive).name


def test_an_export_is_read_by_someone_who_has_nothing_else(store, sealed, fresh):
    result = store.user.run("session", "export", sealed.name, "--full", "-o", "out")
    assert "private data" in result.stderr
    name = hand_over((store.user.project / "out").read_bytes(), fresh)
    digest = store.user.json("session", "show", sealed.name)["digest"]
    assert diff(fresh, name, "--patch") == diff(store.user, sealed.name, "--patch")
    fresh.run("session", "verify", name, "--digest", digest)
    assert "b.test" in fresh.run("session", "log", name).stdout
    assert fresh.run("session", "report", name).stdout == "vmctl-report-export.html\n"
    assert "ld.so.preload" in (fresh.project / "vmctl-report-export.html").read_text()
    assert fresh.json("session", "ls") == []
    assert not list(fresh.home.rglob("*.qcow2"))


@pytest.mark.parametrize(
    "name, target",
    [
        ("sessions/s/log.jsonl", "private"),
        ("layers/template/disk.qcow2", "private"),
        ("layers/template/appliance", ""),
        ("layers/other", ""),
        ("sessions/s/journal", ""),
        ("sessions/s/journal/entries", "private"),
    ],
)
def test_an_export_cannot_point_at_the_readers_files(fresh, name, target):
    fresh.write("private", '{"type": "start", "name": "hunter2"}\n')
    packed = io.BytesIO()
    record = b'{"format": 1, "name": "s", "layer": "template", "reason": "exit"}'
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in ("sessions/s/session.json", "layers/template/layer.json"):
            entry = tarfile.TarInfo(path)
            entry.size = len(record)
            archive.addfile(entry, io.BytesIO(record))
        link = tarfile.TarInfo(name)
        link.type, link.linkname = tarfile.SYMTYPE, str(fresh.project / target)
        archive.addfile(link)
    export = hand_over(run("zstd", input=packed.getvalue()), fresh)
    assert "never puts in an export" in fresh.run("session", "log", export, status=1).stderr


def test_a_file_that_is_no_export_is_refused(fresh):
    result = fresh.run("session", "verify", hand_over(b"hello", fresh), status=1)
    assert "can't read the export" in result.stderr


def test_a_session_that_was_cut_off_in_mid_line_is_still_examined(store, sealed):
    log = sealed / "log.jsonl"
    log.write_text(log.read_text().partition("b.test")[0])
    result = diff(store.user, sealed.name)
    assert [flag["rule"] for flag in result["flags"]] == ["log-unfinished"] and result["disk"]
    page = store.user.run("session", "report", sealed.name, "-o", "-").stdout
    assert "a.test" in page and "The evidence fails" in page
