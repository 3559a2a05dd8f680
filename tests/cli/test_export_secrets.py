"""What a report and a redacted export keep to themselves. All secrets are made up."""

import base64
import os

import pytest
from disks import Store
from seals import Signer

COMMIT = "git init -q; git add -f .; git commit -qm first"


@pytest.fixture
def user(fresh):
    return Signer(fresh)


def handed_on(user, session="last"):
    user.run("session", "export", session, "-o", "../thin")
    reports = [user.run("session", "report", s, "-o", "-").stdout for s in (session, "../thin")]
    return [*reports, user.host("zstd -dc ../thin")]


def test_commits_show_nothing_of_hidden_files_or_of_tokens_among_settings(user):
    user.write(".env", "DB_PASSWORD=HIDDEN1\n")
    user.write("data.csv", "HIDDEN2\n")
    user.write("private/notes", "HIDDEN3\n")
    user.write(".npmrc", "//r.example.com/:_password=HIDDEN4\nfund=false\n")
    far = '{"env": {\n' + '"A": "1",\n' * 6
    user.write(".mcp.json", far + '"MY_KEY": "HIDDEN5",\n"B": "old"\n}}\n')
    user.host(COMMIT)
    user.guest(
        "git rm -qr --cached .env data.csv private; git commit -qm untrack\n"
        "echo audit=false >>.npmrc; sed -i s/old/newer/ .mcp.json\n"
        "git commit -qm edit .npmrc .mcp.json",
        "hide=data.csv",
        "hide=private",
    )
    for text in handed_on(user):
        assert "HIDDEN" not in text
        assert "may hold secrets" in text and "+audit=false" in text and "newer" in text
    exact = user.json("session", "diff", "last", "--only", "project", "--patch")
    assert all(f"HIDDEN{n}" in str(exact) for n in range(1, 6))


def test_unhiding_a_file_from_the_guest_does_not_publish_it(user):
    body = [base64.b64encode(b"a key!" + os.urandom(42)).decode() for _ in range(20)]
    label = "PRIVATE " + "KEY-----"
    user.write("k.txt", "\n".join([f"-----BEGIN {label}", *body, f"-----END {label}\n"]))
    user.write(".env", "A=HIDDEN1\n")
    user.write("old.env", "A=HIDDEN2\n" + "B=1\n" * 2)
    user.write(".npmrc", "_authToken=HIDDEN3\n")
    user.guest(
        "echo B=1 >>.env; echo A=HID''DEN4 >.env.local; mv old.env moved; echo C=1 >>moved\n"
        "echo fund=false >>.npmrc; sed -i 10d k.txt; echo A=shown >.env.example\n"
        f"echo 'PrivateKey = HID''DEN{'a' * 37}=' >wg0.conf",
        *(f"unhide={name}" for name in (".env", "old.env", ".npmrc", "k.txt")),
    )
    for text in handed_on(user):
        assert "HIDDEN" not in text and body[0][:8] not in text and "+A=shown" in text
    for change in user.json("session", "diff", "../thin", "--patch")["project"]:
        user.write("../one", change["patch"])
        user.host("mkdir -p ../other; cd ../other; git apply ../one || :")
    assert os.listdir(user.top / "other") == [".env.example"]


def test_the_disks_credential_files_are_left_out(user):
    store = Store(user)
    edit = store.edit()
    edit.write("/root/.netrc", "machine example.com login a password HIDDEN1\n")
    edit.write("/etc/shadow", "root:HIDDEN2:1::::::\n")
    edit.write("/tmp/copy", "root:$6$salt$HIDDEN3:1::::::\n")
    edit.write("/root/.npmrc", "_authToken=HIDDEN4\n")
    edit.write("/etc/ld.so.preload", "/tmp/shown.so\n/tmp/gh" + "p_" + "a1" * 18 + "\n")
    for text in handed_on(user, store.end(edit)):
        assert "HIDDEN" not in text and "+/tmp/shown.so" in text


def test_a_hunks_heading_has_no_piece_of_a_secret(user):
    password = "pw-" + os.urandom(12).hex()
    user.write("long", "a" * 55 + f" {password}\n" + "1\n" * 9)
    user.write("short", "int main ()\n" + "1\n" * 9)
    script = "echo x >>long; echo x >>short"
    user.finish(user.begin(script, "secret=DB@db.example.com", env={"DB": password}))
    for text in handed_on(user):
        assert password[:10] not in text and "@@ int main ()" in text


def test_a_password_in_a_url_is_masked(user):
    url = "https://bob:HIDDEN1@example.com/a.tgz"
    lock = '{"lockfileVersion":3,"packages":{"node_modules/a":{"version":"1.0.0","resolved":"%s"}}}'
    others = r"redis://:HIDDEN2@db ftp://a@b.example:p@HIDDEN3#!@c https:\/\/a:12%2FHIDDEN4@b"
    user.guest(f"echo '{lock % url}' >package-lock.json; printf %s '{others}' >urls")
    views = ["ls"], ["show", "last"], ["log", "last"], ["diff", "last", "--only", "project"]
    for text in *handed_on(user), *(user.run("session", *v, "--json").stdout for v in views):
        assert "HIDDEN" not in text
    assert "https://bob:[redacted: secret]@example.com" in handed_on(user)[0]


def test_examples_of_urls_raise_no_flag(user):
    kept = [
        "postgres://user:password@localhost",
        "https://ci:${TOKEN}@example.com",
        "https://ci:$TOKEN@example.com",
        "docker://alpine:3.20@sha256:0",
        "http://localhost:3000/@vite",
        "http://localhost:3000?to=a@example.com",
    ]
    user.guest(f"echo '{' '.join(kept)}' >README.md; echo amqp://guest:guest@mq >notes.txt")
    assert [change["flags"] for change in user.changes().values()] == [[], []]
    assert " ".join(kept) in user.run("session", "report", "last", "-o", "-").stdout
