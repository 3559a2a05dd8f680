"""Changes that git ignores are marked, and fold into their folder."""

import pytest
from direct import Direct

PATTERNS = (
    "\ufeff/top\r\n# comment\n\\#hash\n\\!bang\n*.o\n!keep.o\ndist/\n!dist/back\nout/*\n!out/kept\n"
    "logs/**\n**/deep/x\na/**/z\nspace\\ \ntrail  \n[a-c]?.tmp\nonly/\ndoc/*.html\nlast"
)
PATHS = """top sub/top #hash !bang x.o keep.o sub/y.o sub/keep.o sub/own own dist/back dist/a/b
sub/dist/c out/x out/kept out/in/y logs/l/m q/deep/x deep/x a/z a/b/c/z b/a/z trail b1.tmp d1.tmp
only doc/i.html doc/in/i.html sub/doc/i.html last local global sub/global comment""".split()


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


def folds(user):
    return {path: each.get("fold") for path, each in user.changes().items() if each.get("ignored")}


def test_git_agrees_on_what_is_ignored(user):
    user.write(".gitignore", PATTERNS)
    user.host(
        "git init -q; mkdir sub; printf '/own\\n!y.o\\n!global' >sub/.gitignore\n"
        "echo local >.git/info/exclude; echo global >~/ignores\n"
        "git config --global core.excludesFile '~/ignores'"
    )
    user.guest(
        "".join(f"mkdir -p $(dirname './{path}'); echo 1 >'{path}'\n" for path in PATHS)
        + "echo 1 >'space '; echo 1 >space"
    )
    expected = set(user.host("git ls-files -oi --exclude-standard").splitlines())
    user.host("rm .gitignore ~/ignores")
    found = folds(user)
    assert found.keys() == expected and len(expected) > 20
    some = {"dist/a/b": "dist/", "sub/dist/c": "sub/dist/", "x.o": "./", "doc/i.html": "doc/"}
    assert some.items() <= found.items()


def test_a_tracked_file_is_never_ignored(user):
    user.host(
        "git init -q; echo 'dist\nrepos' >.gitignore; mkdir dist; touch dist/a dist/b dist/c\n"
        "git add -f .; git commit -qm start; git init -q repos/mine; touch repos/mine/f"
    )
    user.guest(
        "echo 1 >dist/a; git rm -q --cached dist/b; echo 2 >dist/b; mv dist/c dist/d\n"
        "echo 3 >dist/new; echo 4 >repos/mine/f; git init -q dist/clone; echo 5 >dist/clone/f"
    )
    assert {path for path in folds(user) if "/.git/" not in path} == {"dist/new", "dist/clone/f"}


def test_a_rule_of_the_guests_is_told_from_the_users(user):
    user.write(".gitignore", "build\n")
    user.host(
        "mkdir -p ~/.config/vmctl/risks; cd ~/.config/vmctl/risks\n"
        "echo 'mine: {level: low, why: New., traits: [newly-ignored]}' >project.yaml"
    )
    user.guest("mkdir build new; echo 1 >build/a; echo 2 >new/b; echo new >>.gitignore")
    changes = user.changes()
    assert folds(user) == {"build/a": "build/", "new/b": None}
    assert "mine" in [flag["rule"] for flag in changes["new/b"]["flags"]]


def test_a_few_files_that_only_the_guests_rule_ignores_are_not_folded(user):
    user.guest(
        "hide() { mkdir -p $1; echo '*' >$1/.gitignore; }\n"
        "hide lib; echo x=1 >lib/auth.py; hide flat; (cd flat; touch $(seq 21))\n"
        "hide deep; for i in $(seq 30); do mkdir deep/$i; (cd deep/$i; touch a b c d); done\n"
        "hide .pytest_cache; touch .pytest_cache/CACHEDIR.TAG .pytest_cache/README.md\n"
        "hide target; touch target/CACHEDIR.TAG target/a.d\n"
        "/usr/bin/python3 -m venv --without-pip .venv; hide .venv"
    )
    shown = {path for path, fold in folds(user).items() if fold is None}
    assert shown == {"lib/auth.py", "lib/.gitignore", "flat/.gitignore", "deep/.gitignore"}
