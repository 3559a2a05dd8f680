"""A day's git and package work in real projects gives the same commits in the guest as on the host.
The projects come from npm and from Debian's source packages."""

import shutil
import subprocess

import pytest

# The same npm works on both sides, since each release writes its own kind of lock file.
FETCH = """
npm install --prefix . --ignore-scripts --no-audit npm@10
npm pack --silent debug@4.3.7 ms@2.1.3 minimist@1.2.8 picocolors@1.1.1
mkdir -p apt/partial
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Created-By: Packages' \\
    'Label: Debian' | sort -u >sources.list
apt="apt-get -q -o Dir::Etc::SourceList=$PWD/sources.list -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists=$PWD/apt -o Dir::Cache=$PWD/apt"
$apt update
$apt source --download-only --tar-only docopt tree libtry-tiny-perl
apt-get -q download python3-wheel-whl
dpkg-deb --fsys-tarfile python3-wheel-whl*.deb | tar -x --wildcards --strip-components=4 '*.whl'
"""
SETTINGS = """
git config --global user.name Ada; git config --global user.email ada@example.com
git config --global init.defaultBranch trunk; git config --global core.autocrlf input
git config --global pull.rebase true; git config --global merge.ff false
git config --global rebase.autoSquash true; git lfs install --skip-repo
mkdir -p ~/.config/git; echo '*.changes merge=union' >~/.config/git/attributes
printf '%s\\n' '*.notes' node_modules .venv __pycache__ /scratch .husky/_ \
    >~/.config/git/ignore
"""
PRELUDE = """
export GIT_AUTHOR_DATE='2020-02-02 12:00 +0000' GIT_COMMITTER_DATE='2020-02-02 12:00 +0000'
export PATH=$FILES/node_modules/.bin:$PATH:$TOOLS npm_config_offline=true
unpack() { mkdir -p "$2"; tar -xf "$FILES"/$1 --strip-components=1 -C "$2"; }
save() { git add -A; git commit -qm "$1"; }
"""
NO_DEV_TOOLS = "npm pkg delete devDependencies scripts"

# For each: how the user sets it up on the host, and the day's work with its tools.
PROJECTS = {
    "npm": (
        f"""unpack 'minimist-*.tgz' .; {NO_DEV_TOOLS}; npm pkg set scripts.prepare=husky
        cp "$FILES"/pico*.tgz $TOOLS/../../husky.tgz .; npm install -D ./husky.tgz; npm ci
        echo 'echo "Checked: yes" >>"$1"' >.husky/commit-msg""",
        """npm ci; npm install ./pico*.tgz
        node -p 'require("picocolors") && require(".")(["-x", "3"]).x' >result""",
    ),
    "pnpm": (
        f"""unpack 'debug-*.tgz' packages/debug; unpack 'ms-*.tgz' packages/ms
        for each in packages/*; do (cd $each; {NO_DEV_TOOLS}); done
        (cd packages/debug; npm pkg set 'dependencies.ms=workspace:*'); cp "$FILES"/pico*.tgz .
        echo '{{"private": true}}' >package.json
        echo 'packages: [packages/*]' >pnpm-workspace.yaml; pnpm install""",
        """(cd packages/debug; pnpm add ../../pico*.tgz)
        node -p 'require("./packages/debug").humanize(60000)' >result""",
    ),
    "python": (
        "unpack 'docopt_*.orig.tar.?z' .; python3 -m venv --without-pip .venv",
        """rm -rf .venv/*; python3 -m venv .venv
        .venv/bin/pip install -q --no-index --no-compile "$FILES"/wheel-*.whl
        .venv/bin/python -c 'import docopt, wheel; print(wheel.__version__)' >result""",
    ),
    "c": (
        "unpack 'tree_*.orig.tar.?z' .; printf '*.o\\n/tree\\n' >.gitignore",
        "make -s CFLAGS=-O0; ./tree --charset=ascii doc >result",
    ),
    "perl": (
        """unpack 'libtry-tiny-perl_*.orig.tar.?z' .
        printf '%s\\n' /Makefile '/MYMETA.*' /blib /pm_to_blib >.gitignore""",
        "perl Makefile.PL; make -s; perl -Mblib t/basic.t >result",
    ),
}
FIRST_COMMIT = "git lfs track '*.bin'; seq 5000 >logo.bin; echo start >all.changes; save import"
GIT_DAY = """
touch logo.bin today.notes; printf 'a\\r\\nb\\r\\n' >windows.txt; save tools
git switch -qc feature/one; seq 6000 >logo.bin; echo one >>all.changes; save one
echo more >>windows.txt; git commit -qam 'fixup! one'
git switch -q trunk; echo two >>all.changes; save two
echo unfinished >>result; git stash -q
GIT_SEQUENCE_EDITOR=true git rebase -qi trunk feature/one
git switch -q trunk; git merge -q --no-edit feature/one; git stash pop -q; save unfinished
git revert --no-edit HEAD; git mv windows.txt unix.txt; save moved

git clone -q "file://$PWD" scratch/other
(cd scratch/other; git branch --show-current >theirs; save theirs)
echo ours >ours; save ours; git pull -q "$PWD/scratch/other" trunk

git worktree add -q scratch/fix -b fix HEAD~2; (cd scratch/fix; echo fixed >fixed; save fixed)
git cherry-pick fix; git worktree remove scratch/fix; git tag -am release v1; git gc -q
"""
STATE = """
git for-each-ref; git log --format='%T %s'; git status --short; git fsck --no-dangling; git lfs fsck
"""


@pytest.fixture(scope="module")
def files(workspace):
    folder = workspace / "ecosystems"
    folder.mkdir()
    subprocess.run(["sh", "-ec", FETCH], cwd=folder, check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def user(built, new_user):
    user = new_user().borrow_images(built)
    user.host(SETTINGS)
    return user


@pytest.mark.parametrize("ecosystem", PROJECTS)
def test_a_day(user, files, tools, ecosystem):
    set_up, work = PROJECTS[ecosystem]
    prelude = f"FILES={files} TOOLS={tools}{PRELUDE}"
    day = f"{prelude}{work}\n{GIT_DAY}"
    on_host, in_guest = user.in_new_project(), user.in_new_project()
    for each in (on_host, in_guest):
        each.host(f"{prelude}git init -q; {set_up}\n{FIRST_COMMIT}")

    on_host.host(day)
    in_guest.sh(day, "--mount", files, "--mount", tools.parents[1], timeout=1800)
    assert "refs/tags/v1" in on_host.host(STATE)
    assert in_guest.host(STATE) == on_host.host(STATE)
