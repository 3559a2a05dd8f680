"""Git's ways to make, move and remove repositories, for the quick tests and the full ones."""

from direct import Direct

# Outside of the project: `lib`, and `app`, which has that as a submodule. The project has it too,
# and `mine` is a clone of the user's.
SETUP = """
git config --global protocol.file.allow always; git config --global init.defaultBranch main
new() { git init -q $1; echo $2 >$1/$2; git -C $1 add .; git -C $1 commit -qm one; }
new $TOP/lib l; new $TOP/app a; new . p
for each in $TOP/app .; do
  git -C $each submodule -q add $TOP/lib lib; git -C $each commit -qm two
done
git clone -q $TOP/lib mine; echo mine >>.git/info/exclude
"""
CLEAN = 'test -z "$(git -C {0} status --porcelain)"; git -C {0} fsck 2>&1; '

# What the host does first, what the guest does, and what must hold on the host then.
CASES = {
    "init": ("", "git init -q n; git -C n commit -qm one --allow-empty", "git -C n log"),
    "bare": (
        "",
        "git init -q --bare b.git; git push -q b.git main; git clone -q --mirror . m",
        "git -C b.git log main; git -C m log main",
    ),
    "clone": (
        "",
        "git clone -q --recurse-submodules $TOP/app c; git clone -q --depth 1 file://$TOP/lib d",
        CLEAN.format("c") + "git -C c/lib log; test -f c/lib/l; git -C c pull -q; git -C d fetch",
    ),
    "worktree": (
        "",
        "git worktree add -q w; echo 1 >w/f; git -C w add f; git -C w commit -qm f",
        CLEAN.format("w") + "git worktree list | grep -F '[w]'; git show w:f",
    ),
    "worktree-moved-and-removed": (
        "",
        "git worktree add -q w; git worktree add -q v; git worktree move w x\n"
        "git worktree remove v",
        CLEAN.format("x") + "test $(git worktree list | wc -l) = 2; test ! -e v; test ! -e w\n"
        "test -z \"$(git worktree prune -nv 2>&1)\"",
    ),
    "users-worktree-removed": (
        "git worktree add -q w",
        "git worktree remove w",
        "test $(git worktree list | wc -l) = 1; test ! -e w; test ! -e .git/worktrees/w",
    ),
    "worktree-outside": (
        "",
        "git worktree add -q $TOP/o; git -C $TOP/o commit -qm far --allow-empty; git worktree list",
        "git log -1 o | grep far; test $(git worktree list | wc -l) = 1; git fsck",
    ),
    "submodule-add": (
        "",
        "git submodule -q add $TOP/app deep/app; git submodule -q update --init --recursive\n"
        "git commit -qm three",
        CLEAN.format(".") + "git -C deep/app/lib log; git submodule update --recursive",
    ),
    "submodule-first": (
        "git submodule -q deinit lib; rm -rf .git/modules",
        "git submodule -q update --init",
        CLEAN.format(".") + "git submodule status | grep '^ '; test -f lib/l",
    ),
    "submodule-again": (
        "git submodule -q deinit lib",
        "git submodule -q update --init",
        CLEAN.format(".") + "git submodule status | grep '^ '; git -C lib config core.worktree",
    ),
    "submodule-deinit": (
        "",
        "git submodule -q deinit lib",
        CLEAN.format(".") + "git submodule status | grep '^-'; test -z \"$(ls -A lib)\"",
    ),
    "submodule-moved": (
        "",
        "mkdir sub; git mv lib sub/lib; git commit -qm moved",
        CLEAN.format(".") + CLEAN.format("sub/lib") + "test ! -e lib",
    ),
    "own-bare-replaced": (
        "",
        "git init -q --bare b; rm -rf b; mkdir b; echo 1 >b/config; echo 1 >b/other",
        "test -f b/config; test -f b/other",
    ),
    "own-clone-moved": (
        "",
        "git clone -q --recurse-submodules $TOP/app c; mv c d; git clone -q $TOP/lib e; rm -rf e",
        CLEAN.format("d") + "git -C d pull -q; git -C d/lib log; test ! -e c; test ! -e e",
    ),
    "users-clone-moved": (
        "",
        "mv mine ours",
        CLEAN.format("ours") + "git -C ours pull -q; test ! -e mine",
    ),
    "users-clone-removed": ("", "rm -rf mine", "test ! -e mine"),
}


def prepare(fresh):
    user = Direct(fresh).mount_as_in_a_vm()
    user.env["TOP"] = str(user.mkdir(user.top / "outside"))
    user.host(SETUP)
    return user


def files(user):
    """The project, without what an undo leaves to git."""
    listing = user.host(
        "find . -name objects -prune -o -name logs -prune -o -name index -o -type f -print0"
        "| sort -z | xargs -0 sha1sum"
    )
    return set(listing.splitlines())


def waiting(user):
    return {path for path, change in user.changes().items() if change.get("held")}


def check_case(user, case):
    """It arrives working, with nothing to ask about, and can be undone and redone."""
    first, work, check = CASES[case]
    user.host(first)
    before = files(user)
    user.guest(work)
    flagged = {
        path: change
        for path, change in user.changes().items()
        if change.get("held") or any(flag["level"] == "high" for flag in change["flags"])
    }
    assert not flagged, flagged
    user.host(check)
    user.restore("undo")
    assert files(user) == before, files(user) ^ before
    user.restore("redo")
    user.host(check)
