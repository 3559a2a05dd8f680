"""Who a session's log names, and who signs its seal."""

import json
import pwd
import socket
import stat

import pytest
from disks import Store
from seals import SEAL_COMMANDS, Signer


@pytest.fixture
def user(fresh):
    return Signer(fresh)


@pytest.fixture(scope="module")
def signed(new_user):
    """Has one session, which no test changes."""
    user = Signer(new_user())
    started = user.begin("echo a >a", env={"USER": "eve", "LOGNAME": "eve", "HOSTNAME": "far"})
    assert user.finish(started).returncode == 0
    return user


def claimed(user):
    return f"{pwd.getpwuid(user.account.uid).pw_name}@{socket.gethostname()}"


def own_key(user):
    return user.data / "signing/id_ed25519"


def fingerprint(user, key):
    return user.host(f"ssh-keygen -lf {key}").split()[1]


def test_every_line_names_its_origin_whatever_the_variables_say(signed):
    stored = [json.loads(line) for line in (signed.folder() / "log.jsonl").open()]
    shown = signed.run("session", "log", "last", "--json").stdout.splitlines()
    for line in stored + [json.loads(line) for line in shown]:
        assert line["session"] == signed.folder().name
        assert f"{line['user']}@{line['machine']}" == claimed(signed)
    assert stored[0]["version"] == signed.run("--version").stdout.split()[1]
    assert signed.run("session", "log", "last").stdout.count("machine=") == 1


def test_the_key_is_private_and_one_that_openssh_takes(signed):
    key = own_key(signed)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert signed.host(f"ssh-keygen -yf {key}").strip() == signed.public(key)
    # Ed25519 signs alike every time.
    theirs = signed.host(f"ssh-keygen -qY sign -n vmctl -f {key} <{signed.folder()}/seal.json")
    assert theirs == (signed.folder() / "seal.json.sig").read_text()


def test_commands_that_need_the_key_at_once_get_the_same(user):
    racers = [user.spawn("session", "signer") for _ in range(8)]
    (line,) = {user.finish(racer).stdout for racer in racers}
    assert line.split()[2:] == user.public(own_key(user)).split()[:2]


def test_the_manuals_commands_check_a_session_and_a_full_export(signed):
    assert signed.check_by_hand(SEAL_COMMANDS, signed.folder())
    digest = signed.host(f"sha256sum {signed.folder()}/seal.json").split()[0]
    assert digest == signed.json("session", "show", "last")["digest"]
    signed.run("session", "export", "last", "--full", "-o", "../full")
    assert signed.verify("../full", "--signers", signed.signers())["signer"]["checked"]
    assert signed.check_by_hand(SEAL_COMMANDS, signed.unpack("../full"))
    for name in "log.jsonl", "disk.qcow2", "seal.json":
        path = signed.unpack("../full") / name
        path.write_text(" " + path.read_text())
        assert not signed.check_by_hand(SEAL_COMMANDS, path.parent), name


def test_with_no_list_the_signer_is_named_as_unchecked(signed):
    assert signed.verify("last")["signer"] == {
        "claimed": claimed(signed),
        "fingerprint": fingerprint(signed, own_key(signed)),
        "checked": False,
        "principal": None,
    }
    for command in ["verify", "last"], ["report", "last", "-o", "-"]:
        assert f"{claimed(signed)}, unchecked" in signed.run("session", *command).stdout


@pytest.mark.parametrize(
    "lines, principal",
    [
        ("ada@example.com KEY", "ada@example.com"),
        ("\ufeff# ours\r\n\r\nada KEY\r\n", "ada"),
        ('git namespaces="git" KEY\n"ada b,c" namespaces="vmctl" KEY\n', "ada b"),
        ('old valid-before="20200101" KEY\nnew valid-after="20200101" KEY\n', "new"),
        ("no such line\n*@example.com KEY\n", "*@example.com"),
    ],
)
def test_a_list_gives_the_key_its_name(signed, lines, principal):
    signers = signed.signers(lines.replace("KEY", signed.public(own_key(signed))))
    signer = signed.verify("last", "--signers", signers)["signer"]
    assert (signer["checked"], signer["principal"]) == (True, principal)


@pytest.mark.parametrize(
    "lines, why",
    [
        ("\n", "does not allow"),
        ("# ada KEY\n", "does not allow"),
        ('ada valid-before="20200101" KEY\n', "line 1: key has expired"),
        ('ada valid-after="29990101" KEY\n', "not yet valid"),
        ('ada namespaces="git" KEY\n', "namespace"),
        ("ada cert-authority KEY\n", "does not allow"),
    ],
)
def test_a_key_that_the_list_does_not_allow_fails(signed, lines, why):
    signers = signed.signers(lines.replace("KEY", signed.public(own_key(signed))))
    assert why in signed.failures("last", "--signers", signers)["signer"]


def test_a_list_that_is_missing_is_an_error(signed):
    result = signed.run("session", "verify", "last", "--signers", "none", status=1)
    assert "can't read none" in result.stderr


def test_a_signature_cannot_be_removed_changed_or_borrowed(user):
    user.guest("true")
    other = user.folder()
    user.guest("true")
    folder, key = user.folder(), own_key(user)
    user.host(f"cp -a {folder} ../intact")
    for tampering in (
        "rm seal.json.sig",
        "rm seal.json seal.json.sig",
        ": >seal.json.sig",
        f"cp {other}/seal.json.sig .",
        f"cp {other}/seal.json* .",
        f"ssh-keygen -qY sign -n git -f {key} <seal.json >seal.json.sig",
    ):
        user.host(f"cp ../intact/seal.json* {folder}; cd {folder}; {tampering}")
        assert list(user.failures("last")) == ["signer"], tampering
    assert user.verify("last", status=1)["signer"] is None


def test_a_seal_that_another_key_signed_anew_fails_only_with_a_list(user):
    user.guest("true")
    key = user.make_key("other")
    seal = user.folder() / "seal.json"
    user.host(f"ssh-keygen -qY sign -n vmctl -f {key} <{seal} >{seal}.sig")
    assert user.verify("last")["signer"]["fingerprint"] == fingerprint(user, key)
    assert list(user.failures("last", "--signers", user.signers())) == ["signer"]


def test_a_session_of_the_first_release_is_unsigned(user):
    store = Store(user)
    session = store.end(store.edit())
    assert user.verify(session)["signer"] is None
    assert "unsigned" in user.run("session", "verify", session).stdout
    assert list(user.failures(session, "--signers", user.signers())) == ["signer"]
    for line in user.run("session", "log", session, "--json").stdout.splitlines():
        assert (json.loads(line)["session"], json.loads(line)["user"]) == (session, None)


def test_a_named_key_signs_the_seal_and_the_export(user):
    user.limits = user.with_account
    key = user.make_key("named", "ecdsa")
    user.guest("true", "signing-key=../named")
    user.run("session", "export", "last", "-o", "../thin")
    for session in "last", "../thin":
        user.verify(session, "--signers", user.signers(f"ada {user.public(key)}"))
    assert not own_key(user).exists()
    key.unlink()
    assert "session's key" in user.run("session", "export", "last", "-o", "../thin").stderr
    assert list(user.failures("../thin", "--signers", user.top / "signers")) == ["exporter"]


def test_config_names_a_certificate_and_a_project_cannot_name_a_key(user):
    user.limits = user.with_account
    authority = user.make_key("authority")
    user.make_key("home/key")
    user.host(f"ssh-keygen -qs {authority} -I id -n ada@example.com ~/key.pub")
    user.write("../home/.config/vmctl/config.yaml", "signing-key: ../../key-cert.pub\n")
    user.guest("true")
    signers = user.signers(f"*@example.com cert-authority {user.public(authority)}")
    assert user.verify("last", "--signers", signers)["signer"]["principal"] == "ada@example.com"
    assert user.json("session", "signer")["path"] == str(user.home / "key-cert.pub")
    user.write(".vmctl.yaml", "signing-key: key\n")
    assert "signing-key" in user.run("start", "--dry-run", status=125).stderr


def test_a_key_that_cannot_sign_stops_the_start(user):
    user.make_key("locked", passphrase="a passphrase")
    user.make_key("project/shared")
    user.host("ln -s project/shared ../link; mkfifo ../pipe; echo text >../text")
    asker = user.write("../asker", f"#!/bin/sh\ntouch {user.top}/asked\n")
    asker.chmod(0o755)
    env = {"SSH_ASKPASS": str(asker), "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": ":0"}
    for key, why in {
        "../none": "No such file",
        "../locked": "ssh-add",
        "../locked.pub": "ssh-add",
        "../text": "must name an SSH key",
        "../pipe": "not a file",
        "shared": "which the guest gets",
        "../link": "which the guest gets",
    }.items():
        said = user.run("start", "--signing-key", key, "--", "true", status=125, env=env).stderr
        assert why in said and "--signing-key" in said, key
    assert not (user.top / "asked").exists() and user.json("session", "ls") == []


def test_a_key_in_an_agent_signs_and_its_loss_is_reported(user):
    user.limits = user.with_account
    key = user.make_key("held")
    signers = user.signers(f"ada {user.public(key)}")
    setting = "signing-key=../held.pub"
    with user.ssh_agent():
        user.host(f"ssh-add -q {key}; rm {key}")
        user.guest("true", setting)
        user.verify("last", "--signers", signers)
        user.turns("echo a >a", "ssh-add -qD", "true", settings=[setting])
    (warning,) = user.json("session", "show", "last")["warnings"]
    assert "not signed with your key" in warning
    assert user.verify("last")["signer"]["fingerprint"] == fingerprint(user, own_key(user))
    assert list(user.failures("last", "--signers", signers)) == ["signer"]


def test_a_damaged_key_of_vmctls_loses_no_evidence(user):
    user.signers()
    lines = own_key(user).read_text().splitlines(keepends=True)
    own_key(user).write_text("".join(lines[:3] + lines[-1:]))
    user.guest("echo a >a")
    assert "id_ed25519 is damaged" in user.json("session", "show", "last")["warnings"][0]
    assert list(user.failures("last")) == ["signer"] and "a" in user.changes()
