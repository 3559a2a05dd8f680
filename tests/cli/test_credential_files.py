"""Credential files are hidden by kind and by content. Every key in here is made for the run."""

import base64
import hashlib
import json
import os
import struct
import subprocess

import pytest
from direct import Direct, refused

COMMIT = "git add -A; git commit -qm one"
RENAME = "python3 -c 'import os, sys; os.rename(*sys.argv[1:])'"
KINDS = """terraform.tfstate infra/terraform.tfstate.backup .kube/config .docker/config.json
    .vault-token .cargo/credentials.toml .aws/sso/cache/1.json app/Release.JKS
    .streamlit/secrets.toml""".split()


def openssl(*args, given=None):
    return subprocess.run(["openssl", *args], input=given, capture_output=True, check=True).stdout


def noise(size):
    return base64.b64encode(b"\xd7" + os.urandom(size)).decode()


@pytest.fixture(scope="module")
def pem():
    return openssl("genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256").decode()


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def keys_in_many_forms(pem):
    def armour(kind, headers=""):
        return f"-----BEGIN {kind}-----\n{headers}{noise(47)}\n{noise(47)}\n-----END {kind}-----\n"

    def convert(*args):
        return openssl(*args, given=pem.encode())

    forms = {
        "notes": "The server's:\n" + pem,
        "pgp.txt": armour("PGP PRIVATE KEY BLOCK", "Comment: a-b <a@b.example>\n\n"),
        "locked": convert("ec", "-aes128", "-passout", "pass:abcd"),
        "credentials.json": json.dumps({"type": "service_account", "private_key": pem}),
        "values.yaml": "key: |\n" + "".join(f"  {line}\n" for line in pem.splitlines()),
        "windows.txt": pem.replace("\n", "\r\n").encode("utf-16"),
        "putty": f"PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n{noise(35)}\n",
        "age.txt": "AGE-SECRET-KEY-1" + os.urandom(29).hex().upper(),
        "jwks.json": json.dumps({"keys": [{"d": os.urandom(22).hex(), "kty": "EC"}]}),
        "wg0.conf": f"[Interface]\nPrivateKey = {noise(31)}\n",
        "agent": f"Created: 20260101T120000\nKey: (private-key (rsa (n #{os.urandom(32).hex()}#",
        "binary.key": convert("pkey", "-outform", "DER"),
        "binary8": convert("pkcs8", "-topk8", "-nocrypt", "-outform", "DER"),
        "binary-locked": convert("pkcs8", "-topk8", "-passout", "pass:abcd", "-outform", "DER"),
    }
    for kind in ("RSA ", "EC ", "OPENSSH ", "ENCRYPTED "):
        encoded = base64.b64encode(armour(kind + "PRIVATE KEY").encode()).decode()
        forms[f"cluster-{kind.strip()}.yaml"] = f"client-key-data: {encoded}\n"
    return forms


def put(user, files):
    for name, content in files.items():
        user.write(name, "").write_bytes(content.encode() if isinstance(content, str) else content)


def seen(user, *settings, place="."):
    """What the guest can list, after a check that it can read the same."""
    find = "find . -name .git -prune -o -type f -printf '%P\\n'"
    script = f"cd {place}; {find} | xargs -r cat >/dev/null; {find}"
    return set(user.guest(script, *settings).stdout.split())


@pytest.mark.parametrize("settings", [["share=live"], ["share=review"], ["mount=../data"]])
def test_kinds_and_keys_are_hidden_and_look_alikes_are_not(user, pem, settings):
    first, *_, last = pem.splitlines()
    hidden = dict.fromkeys(KINDS, "hunter2") | keys_in_many_forms(pem)
    shown = {
        "parse.py": f'FIRST = "{first}"\nLAST = "{last}"\nDIGEST = "{os.urandom(32).hex()}"\n',
        "README": f"{first}\n...\n{last}\n" * 3,
        "public": openssl("pkey", "-pubout", given=pem.encode()),
        "public.der": openssl("pkey", "-pubout", "-outform", "DER", given=pem.encode()),
        "public.json": json.dumps({"kty": "EC", "x": os.urandom(22).hex()}),
        "testdata/signer": pem,
        "tests/fixtures/terraform.tfstate": "{}",
        "sign_test.go": pem,
        "node_modules/a/key.txt": pem,
        ".npmrc": "registry=https://example.com/",
        "main.tf": "",
    }
    top, place = ("../data/", "../mount-1") if "mount" in settings[0] else ("", ".")
    put(user, {top + name: content for name, content in (hidden | shown).items()})
    assert seen(user, *settings, place=place) == set(shown)

    # The copy of a review is there only while the session runs.
    def nothing_is_stored():
        for path in filter(lambda path: path.is_file(), user.data.rglob("*")):
            content = path.read_bytes()
            assert b"hunter2" not in content and b"service_account" not in content, path

    attempts = refused(*(f"cat {place}/{name}" for name in hidden))
    user.turns(attempts, nothing_is_stored, "true", settings=settings)


def test_the_notice_names_them_and_unhide_shows_them(user, pem):
    put(user, {"terraform.tfstate": "{}", "notes": pem, "kept": pem, "plain": "x" * 99})
    user.host("git init -q; git add kept")
    notice = user.guest("true").stderr.split("hidden from the guest: ")[1].split(";")[0]
    assert set(notice.split(", ")) == {"terraform.tfstate", "notes"}
    assert seen(user, "unhide=notes") == {"notes", "kept", "plain"}


def test_the_users_own_formats_count_and_a_broken_one_is_refused(user):
    put(user, {"license": "ACME-" + "7" * 40})
    user.write("../home/.config/vmctl/project.yaml", "key-formats: ['ACME-\\d{40}']")
    assert seen(user) == set()
    user.write("../home/.config/vmctl/project.yaml", "key-formats: ['(']")
    assert "project.yaml: key-formats" in user.guest("true", status=125).stderr


@pytest.mark.parametrize(
    "init, then, share",
    [
        ("", "true", "review"),
        ("", "git update-index --index-version 4; git add -N intended", "live"),
        ("--object-format=sha256", "true", "live"),
        ("", "git config splitIndex.maxPercentChange 100; git update-index --split-index", "live"),
    ],
)
def test_what_git_tracks_stays_as_it_was(user, pem, init, then, share):
    tracked = {"a/signer": pem, "a/signer2": pem, "terraform.tfstate": "{}", "intended": ""}
    put(user, tracked | {".env": "1", "dropped": pem})
    user.host(f"git init -q {init}; {COMMIT}; {then}; git rm -q --cached dropped")
    put(user, {"terraform.tfstate": "edited", "a/new": pem})
    assert seen(user, f"share={share}") == {*tracked, ".env"}
    assert user.guest("cat terraform.tfstate", f"share={share}").stdout == "{}"


def test_worktrees_and_submodules_have_their_own_tracked_files(user, pem):
    put(user, {"../lib/signer": pem, "../main/signer": pem})
    user.host(f"cd ../lib; git init -q; {COMMIT}; cd ../main; git init -q; {COMMIT}")
    user.host("git -C ../main worktree add -q ../project")
    user.host("git -c protocol.file.allow=always submodule -q add ../lib lib")
    put(user, {"own": pem, "lib/own": pem, "../main/.git/git-crypt/keys/default": "x"})
    assert seen(user) == {"signer", "lib/signer", ".gitmodules"}
    user.mount_as_in_a_vm(user.top / "main/.git")
    stage = "git update-index --add --cacheinfo 100644,$(git rev-parse :signer),"
    user.guest(
        f"{stage}other; git -C lib status\n"
        + refused(f"{stage}own", f"cd lib; {stage}own", "cat ../main/.git/git-crypt/keys/default")
    )
    assert seen(user) == {"signer", "lib/signer", ".gitmodules"}


def test_no_index_of_the_guests_uncovers_a_file_now_or_later(user, pem):
    put(user, {"a": "1", "kept": pem})
    user.host(f"git init -q; {COMMIT}")
    put(user, {"terraform.tfstate": "hunter2", "sub/notes": pem})
    stage = "git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:a),"
    forge = f"export GIT_INDEX_FILE=$PWD/forged; {stage}terraform.tfstate; {stage}notes; "
    attempts = [
        f"{stage}terraform.tfstate",
        f"{stage}sub/notes",
        "cp forged f; mv -T f .git/index",
        "rm -f .git/index; cp forged f; ln f .git/index",
        "rm -f .git/index; touch .git/index; ln .git/index alias; cat forged >alias",
        "cat forged >.git/index",
        "mkdir sub/.git; cp forged sub/.git/index",
        f"rm -r sub/.git; mkdir g; cp forged g/index; {RENAME} g sub/.git",
        "echo 'gitdir: ../g' >sub/.git",
    ]
    user.mount_as_in_a_vm().turns(
        f"({forge})\n"
        + "".join(
            f"({each}) || true\n" + refused("cat terraform.tfstate", "cat sub/notes")
            for each in attempts
        )
        + f"rm .git/index; git reset -q; cat kept; {stage}later",
        lambda: put(user, {"later": pem}),
        refused("grep PRIVATE later") + "git add a",
    )
    assert not {"terraform.tfstate", "sub/notes"} & seen(user)


def odd_indexes():
    """Git would write none of these, yet finds "sub/notes" in each, and would write that back."""

    def entry(name, length=None, mode=0o100644):
        data = struct.pack(">24xI12x20sH", mode, b"x" * 20, length or len(name)) + name
        return data + bytes(8 - len(data) % 8)

    def index(count, body):
        return b"DIRC" + struct.pack(">II", 2, count) + body + bytes(20)

    plain, hidden = entry(b"a") + entry(b"b"), entry(b"sub/notes")
    table = struct.pack(">5I", 1, 12, 1, 12 + len(plain) + 8, 1)
    heads = b"JUNK" + struct.pack(">I", len(hidden)), b"IEOT" + struct.pack(">I", len(table))
    end = b"EOIE" + struct.pack(">II", 24, 12 + len(plain)) + hashlib.sha1(b"".join(heads)).digest()
    return [
        index(1, entry(b"sub/notes", 0xFFF)),
        index(1, entry(b"sub/notes").replace(b"notes\0", b"notesx")),
        index(1, hidden + b"tail"),
        index(2, plain + heads[0] + hidden + heads[1] + table + end),
    ]


def test_nor_does_one_that_the_hosts_git_would_make_sense_of(user, pem):
    user.host("git init -q; mkdir sub; echo 1 >sub/notes; git add sub; git commit -qm one")
    user.host("git sparse-checkout set --sparse-index other; cp .git/index ../sparse")
    user.host("git sparse-checkout disable; git rm -q --cached sub/notes")
    odd = {f"../odd{n}": content for n, content in enumerate(odd_indexes())}
    put(user, odd | {"sub/notes": pem})
    names = [user.top / name[3:] for name in [*odd, "../sparse"]]
    for name in names:
        assert "sub/notes" in user.host(f"GIT_INDEX_FILE={name} git -c index.threads=3 ls-files")
        user.guest(f"cp {name} new; mv new .git/index || cat new >.git/index")
        assert "sub/notes" not in user.host("git -c index.threads=3 ls-files")


def test_no_move_or_link_uncovers_a_file(user, pem):
    put(user, {"sub/notes": pem, ".kube/config": "hunter2", "draft": "", "plain": ""})
    user.turns(
        "mkdir fixtures; ln draft fixtures/alias; ln draft gone; exec 3<gone 4<plain; rm gone\n"
        + refused(
            f"{RENAME} sub fixtures/sub",
            f"{RENAME} .kube kube",
            "mv sub/notes fixtures",
            "ln sub/notes fixtures",
            "echo x >sub/notes",
            "touch mine; ln mine .vault-token",
        )
        + "ls >/dev/null",
        lambda: put(user, {"draft": pem, "plain": pem}),
        refused("cat fixtures/alias", "cat <&3", "cat <&4", "touch draft", "cat plain")
        + refused("ls | grep plain")
        + "rm -rf sub .kube 2>/dev/null || true",
    )
    assert (user.read("sub/notes"), user.read(".kube/config")) == (pem, "hunter2")
    assert pem.split()[3] not in user.run("session", "diff", "last", "--only=project", "-p").stdout


def test_the_guests_own_stay_usable_until_the_user_edits_them(user, pem):
    put(user, {"../key": pem, "settings": "x"})
    own = {"terraform.tfstate", "tls/signer", "settings"}
    user.guest(
        "echo 1 >new; mv new terraform.tfstate; echo 2 >>terraform.tfstate; mkdir t\n"
        f"cp {user.top}/key t/signer; mv t tls; cat tls/signer >>settings; cat settings"
    )
    assert seen(user) == seen(user, "share=review") == own
    put(user, {"terraform.tfstate": "1\n3\n"})
    assert seen(user) == own - {"terraform.tfstate"}
