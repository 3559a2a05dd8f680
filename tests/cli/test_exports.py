"""Redacted exports. All tokens are made for the run."""

import hashlib
import json
import os

import pytest
from disks import Store
from seals import MANIFEST_COMMANDS, Signer

TOKEN = "gh" + "p_" + os.urandom(18).hex()
PASSWORD = "pw-" + os.urandom(12).hex()
KEY_LINE = os.urandom(32).hex()

WORK = f"""
echo plain >plain; echo "key = {TOKEN}" >token; echo new >{TOKEN}; ln -s {PASSWORD} link
printf '\\0{PASSWORD}' >binary; echo é >é{PASSWORD}; echo more >>long; echo {PASSWORD} >>nested
echo {PASSWORD} >committed; git add committed; git commit -qm 'Add {PASSWORD}'
git branch {TOKEN}
"""


@pytest.fixture
def user(fresh):
    return Signer(fresh)


@pytest.fixture(scope="module")
def maker(new_user):
    """Has a session with secrets in many places, and its export."""
    user = Signer(new_user())
    user.project = user.mkdir(user.top / f"in-{PASSWORD}")
    # The heading of a hunk would be the first 80 bytes of the first line.
    user.write("long", "a" * 60 + PASSWORD + "\n" + "1\n" * 9)
    user.write("nested", "--- /dev/null\n+++ b/inner\n@@ -0,0 +1 @@\n")
    user.host("git init -q; git add .; git commit -qm first")
    settings = ["secret=DB@db.example.com", f"name={TOKEN}"]
    result = user.finish(user.begin(WORK, *settings, env={"DB": PASSWORD}))
    assert result.returncode == 0, result.stderr
    user.run("session", "export", "last", "-o", "../thin")
    return user


@pytest.fixture
def reader(maker, user):
    """Has nothing but that export."""
    user.write("../thin", (maker.top / "thin").read_bytes())
    return user


def test_no_byte_of_an_export_is_a_secret(maker):
    content = maker.host("zstd -dc ../thin")
    assert "[redacted: secret]" in content and "[redacted: key]" in content
    assert PASSWORD[:12] not in content and TOKEN[:12] not in content
    assert "GIT binary patch" not in content


def test_no_digest_in_an_export_tests_a_guess_at_a_password(maker):
    content = maker.host("zstd -dc ../thin")
    first = (maker.folder() / "log.jsonl").read_bytes().splitlines()[0]
    request = json.loads((maker.folder() / "request.json").read_text())
    for clue in hashlib.sha256(first).hexdigest(), request["check"], request["salt"]:
        assert clue not in content


def test_an_export_is_read_by_someone_who_has_nothing_else(maker, reader):
    ours, theirs = maker.changes(), reader.changes("../thin")
    assert list(ours) == list(theirs) and ours["token"]["flags"] == theirs["token"]["flags"] != []
    diff = reader.json("session", "diff", "../thin")
    assert diff["findings"] and diff["commits"][0]["subject"] == "Add [redacted: secret]"
    page = reader.run("session", "report", "../thin", "-o", "-").stdout
    assert "+plain" in page and "redacted copy" in page and "evidence fails" not in page
    lines = reader.run("session", "log", "../thin", "--json").stdout.splitlines()
    assert json.loads(lines[-1])["disk"] == hashlib.sha256(b"no disk\n").hexdigest()
    assert reader.json("session", "ls") == [] and not (reader.data / "signing").exists()


def test_verify_calls_it_a_redacted_copy_of_the_original(maker, reader):
    digest = maker.json("session", "show", "last")["digest"]
    signers = reader.signers(maker.run("session", "signer").stdout)
    result = reader.verify("../thin", "--digest", digest, "--signers", signers)
    assert result["redacted"] and result["digest"] == digest
    assert result["signer"] == result["exporter"] and result["signer"]["checked"]
    assert "redacted copy" in reader.run("session", "verify", "../thin").stdout
    assert list(reader.failures("../thin", "--digest", "0" * 64)) == ["digest"]
    assert list(reader.failures("../thin", "--signers", reader.signers())) == ["exporter", "signer"]


@pytest.mark.parametrize("seal", ["kept", "signed anew", "renamed to the key", "removed"])
def test_the_digest_detects_a_copy_that_another_key_signed(maker, reader, seal):
    digest = maker.json("session", "show", "last")["digest"]
    assert reader.verify("../thin", "--digest", digest)["ok"]
    folder, key = reader.unpack("../thin"), reader.make_key("other")

    def edit(name, **members):
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | members))

    def sign(name):
        reader.host(f"cd {folder}; rm {name}.sig; ssh-keygen -q -Y sign -n vmctl -f {key} {name}")

    edit("changes.json", project=[])
    if seal == "renamed to the key":
        edit("seal.json", key=reader.host(f"ssh-keygen -lf {key}").split()[1])
    if seal != "kept":
        sign("seal.json")
    if seal == "removed":
        reader.host(f"rm {folder}/seal.json*")
    files = [path for path in folder.iterdir() if "manifest" not in path.name]
    edit("manifest.json", files={f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in files})
    sign("manifest.json")
    assert "--signers" in reader.failures(reader.repack(), "--digest", digest)["key"]
    if seal in ("kept", "signed anew"):
        assert "is not the session's" in reader.run("session", "verify", reader.repack()).stdout
        signers = reader.signers(maker.run("session", "signer").stdout + f"b {reader.public(key)}")
        assert reader.verify(reader.repack(), "--digest", digest, "--signers", signers)["ok"]


def test_the_digest_pins_a_named_key_and_the_key_that_stood_in_for_one(user):
    user.limits = user.with_account
    key = user.make_key("named", "ecdsa")
    for script in ":", f"mv {key} {key}.away; mv {key}.pub {key}.pub.away":
        user.turns("true", script, "true", settings=["signing-key=../named"])
        user.host(f"[ -e {key} ] || mv {key}.away {key}")
        user.run("session", "export", "last", "-o", "../thin")
        digest = user.json("session", "show", "last")["digest"]
        assert user.verify("../thin", "--digest", digest)["ok"]


def test_the_manuals_commands_check_it(maker):
    folder = maker.unpack("../thin")
    assert maker.check_by_hand(MANIFEST_COMMANDS, folder)
    maker.host(f"echo >>{folder}/log.jsonl")
    assert not maker.check_by_hand(MANIFEST_COMMANDS, folder)


def test_no_file_of_an_export_can_be_changed_removed_or_added(reader):
    names = os.listdir(reader.unpack("../thin"))
    assert reader.verify(reader.repack())["ok"] and len(names) == 7
    for tampering in [
        *(f"rm {name}" for name in names),
        *(f"sed -i '2s/[a-z]/Q/; 1s/^{{/{{ /' {name}" for name in names),
        "echo {} >findings; mkdir journal",
        "touch ../../other",
        "mv $PWD ../other",
    ]:
        reader.host(f"cd {reader.unpack('../thin')}; {tampering}")
        assert reader.finish(reader.spawn("session", "verify", reader.repack())).returncode == 1


def test_a_diff_says_that_its_export_was_changed(reader):
    reader.host(f"sed -i s/plain/other/g {reader.unpack('../thin')}/changes.json")
    assert "changed after it was made" in reader.run("session", "diff", reader.repack()).stdout


def test_an_export_cannot_use_up_the_readers_memory(reader):
    (reader.unpack("../thin") / "changes.json").write_text('{"a":[' + "[]," * (4 << 20) + "0]}")
    assert "too large" in reader.run("session", "diff", reader.repack(), status=1).stderr


def test_nothing_masked_can_be_applied(reader):
    changes = reader.json("session", "diff", "../thin", "--patch")["project"]
    reader.write("nested", "--- /dev/null\n+++ b/inner\n@@ -0,0 +1 @@\n")
    reader.write("../all", reader.run("session", "diff", "../thin", "--patch").stdout)
    reader.host("! git apply ../all")
    assert os.listdir(reader.project) == ["nested"]
    for change in changes:
        reader.write("../one", change.get("patch", ""))
        reader.host("git apply ../one || patch -fp1 -r - --no-backup-if-mismatch <../one || :")
    reader.host("patch -fp1 -r - --no-backup-if-mismatch <../all || :")
    assert sorted(os.listdir(reader.project)) == ["nested", "plain"]
    assert "redacted" not in reader.read("nested")


def test_what_needs_the_original_says_so(reader):
    for command, status in ("apply", 1), ("undo", 1), ("redo", 1), ("resume", 125):
        assert "never applied" in reader.run("session", command, "../thin", status=status).stderr
    reader.host("cp ../thin .")
    for command in "cp thin:/etc/passwd .", "replay thin", "export thin --full -o again":
        assert "--full" in reader.run("session", *command.split(), status=1).stderr


def test_exporting_does_not_launder_a_changed_session(user):
    user.guest("echo a >a")
    user.host(f"sed -i '2s/image/imago/' {user.folder()}/log.jsonl")
    assert "fails" in user.run("session", "export", "last", "-o", "../thin").stderr
    assert "the log was edited" in user.failures("../thin")["original"]
    assert "failed its checks" in user.run("session", "diff", "../thin").stdout


def test_secrets_that_cannot_be_masked_stop_the_export(user):
    user.finish(user.begin(f"echo {PASSWORD} >a", "secret=DB@a.example.com", env={"DB": PASSWORD}))
    (user.folder() / "request.json").unlink()
    assert "can't mask" in user.run("session", "export", "last", "-o", "out", status=1).stderr
    assert os.listdir(user.project) == ["a"]


def test_a_full_export_of_a_session_with_secrets_is_not_redacted_later(user):
    user.guest("true")
    user.run("session", "export", "last", "--full", "-o", "../full")
    user.run("session", "export", "../full", "-o", "../thin")
    assert user.verify("../thin")["signer"]
    with (user.unpack("../full") / "log.jsonl").open("a") as log:
        log.write('{"type":"secret","source":"host","name":"DB","hosts":[]}\n')
    result = user.run("session", "export", user.repack(), "-o", "../thin", status=1)
    assert "can't be masked" in result.stderr


def test_a_session_of_the_first_release_is_exported_with_its_disks_changes(user):
    store = Store(user)
    edit = store.edit()
    edit.write("/etc/ld.so.preload", f"/tmp/{TOKEN}\n")
    user.run("session", "export", store.end(edit), "-o", "../thin")
    shown = user.run("session", "diff", "../thin", "--fail-on", "high", status=3).stdout
    assert "ld.so.preload" in shown
    assert TOKEN not in user.host("zstd -dc ../thin")
    assert list(user.failures("../thin", "--signers", user.signers())) == ["signer"]


def test_a_full_export_has_no_findings(user):
    user.guest("true")
    user.run("session", "report", "last", "-o", "../report")
    assert list(user.folder().glob("findings*"))
    user.run("session", "export", "last", "--full", "-o", "../full")
    assert "findings" not in user.host("tar -tf ../full")
