"""Hiding never changes what git records: the guest gets git's version of a tracked, hidden file."""

import subprocess

import pytest
from direct import Direct, refused

MINE = "KEY=hunter2\n"
CLEAN = 'test -z "$(git status --porcelain)"\n'


@pytest.fixture
def user(fresh):
    user = Direct(fresh).mount_as_in_a_vm()
    user.host(
        "git init -qb main; echo KEY=main >.env; echo 1 >a; git add -A; git commit -qm main\n"
        "git checkout -qb other; echo KEY=other >.env; git commit -qam other\n"
        "git checkout -qb without; git rm -q .env; git commit -qm without; git checkout -q main"
    )
    return user


@pytest.fixture(scope="module")
def pem():
    command = ["openssl", "genpkey", "-algorithm", "ed25519"]
    return subprocess.check_output(command, text=True)


def has(name, text):
    return f'test "$(cat {name})" = {text}\n'


@pytest.mark.parametrize("share", ["live", "review"])
def test_the_guests_git_works_and_the_users_values_stay(user, share):
    user.write(".env", MINE)
    result = user.guest(
        f"ls -A | grep -qx .env; {CLEAN}{has('.env', 'KEY=main')}"
        "echo 2 >a; git commit -qam two; git cat-file -e HEAD:.env\n"
        "echo 3 >a; git stash -q; git stash pop -q; git reset -q --hard\n"
        f"git checkout -q other; {CLEAN}{has('.env', 'KEY=other')}"
        f"git checkout -q without; test ! -e .env; git checkout -q main; {CLEAN}"
        f"git pull -q --rebase . other; {CLEAN}{has('.env', 'KEY=other')}"
        # A change to the index alone leaves the file as it is.
        f"git reset -q other~; {has('.env', 'KEY=other')}git commit -qam again; {CLEAN}"
        + refused("grep -r hunter2 ."),
        f"share={share}",
    )
    assert "the committed version of .env" in result.stderr
    assert "hidden from the guest" not in result.stderr
    assert ".env" not in user.changes()
    assert ".env" not in "".join(
        line
        for line in user.run("session", "log", "last", "--type", "file").stdout.splitlines()
        if "read" not in line
    )
    if share == "review":
        user.restore("apply")
    assert user.read(".env") == MINE


@pytest.mark.parametrize("share", ["live", "review"])
@pytest.mark.parametrize("change", ["echo KEY=guest >.env; git commit -qam x", "rm .env"])
def test_no_apply_overwrites_them(user, share, change):
    user.write(".env", MINE)
    user.guest(change, f"share={share}")
    assert user.changes()[".env"]["held"]
    conflicts = user.restore("apply", ".env", "--force", status=1)["conflicts"]
    assert [each["path"] for each in conflicts] == [".env"] and user.read(".env") == MINE


def test_a_file_as_git_has_it_is_shared_until_the_user_edits_it(user):
    user.turns(
        "git checkout -q other",
        'test -z "$(git status --porcelain)"',
        "git checkout -q main; echo MORE=1 >>.env; git commit -qam more; cat .env >/dev/null",
        'test -z "$(git status --porcelain)"; echo KEY=hunter2 >>.env',
        refused("grep hunter2 .env") + f"grep -q MORE .env; {CLEAN}",
        "echo KEY=staged >.env; git add .env; echo KEY=hunter2 >.env",
        has(".env", "KEY=staged") + f"git commit -qam x; {CLEAN}",
    )
    assert (user.read(".env"), user.host("git show HEAD:.env")) == (MINE, "KEY=staged\n")


@pytest.mark.parametrize("share", ["live", "review"])
def test_so_it_is_for_credentials_keys_and_what_hide_names(user, pem, share):
    names = ["terraform.tfstate", "settings.py", "private/deep/notes", "private/plain"]
    user.host("git config core.autocrlf true; git config core.safecrlf false")
    for name in names:
        user.write(name, "old\r\n")
    user.host("git add -A; git commit -qm more")
    for name in [*names[:3], "private/untracked"]:
        user.write(name, pem)
    listed = user.guest(
        f"{CLEAN}cat {' '.join(names)}; find private -type f | sort"
        + "\n"
        + refused("grep -r PRIVATE ."),
        f"share={share}",
        "hide=private",
    )
    assert listed.stdout.split() == ["old"] * 4 + names[2:]


def test_a_name_that_a_guest_staged_uncovers_nothing_later(user, pem):
    user.guest("touch notes terraform.tfstate; git add -A; rm notes terraform.tfstate")
    user.write("notes", pem)
    user.write("terraform.tfstate", "hunter2")
    assert user.guest("cat notes terraform.tfstate").stdout == ""


def test_a_right_guess_is_not_confirmed(user):
    user.write(".env", MINE)
    guess = "$(echo KEY=hunter2 | git hash-object --stdin)"
    user.guest(f"git update-index --cacheinfo 100644,{guess},.env\n" + refused("grep hunter .env"))


def test_what_a_filter_encrypts_stays_encrypted(user, pem):
    user.write("vault", pem)
    user.host(
        "git config filter.crypt.clean 'tr A-Za-z N-ZA-Mn-za-m'\n"
        "echo 'vault filter=crypt' >.gitattributes; git add -A; git commit -qm vault"
    )
    assert user.guest("cat vault").stdout == user.host("git show HEAD:vault") != pem


def test_a_file_in_lfs_is_the_stored_one(user):
    user.host(
        "git lfs install --local >/dev/null; git lfs track '*.p12' >/dev/null\n"
        "echo stored >a.p12; git add -A; git commit -qm lfs; echo hunter2 >a.p12"
    )
    user.guest(has("a.p12", "stored") + CLEAN)


def test_with_the_repository_hidden_nothing_is_shown(user):
    user.guest(refused("cat .env"), "hide=.git")
