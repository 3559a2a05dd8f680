"""Whatever the guest does to a repository, the host's git tells the truth about it."""

import hashlib
import json
import struct
import zlib

import pytest
from direct import Direct, refused
from gits import commit_of, subjects, use_new_git

REPOSITORY = """git init -qb main $OPTIONS; git config gc.auto 0; mkdir in out
for file in a b in/c out/d; do echo one >$file; done; touch -d 2020-01-01 a b in/c out/d
git add .; git commit -qm one; echo two >>b; git commit -qam two
"""
COMMIT = "echo three >>b; git commit -qam three"
# The ways to put the file "new" at a path.
ARRIVALS = {
    "rename": "mv -f new {}",
    "in place": "chmod u+w {0} || true; cat new >{0}; rm new",
    "link": "rm -f {0}; ln new {0}; rm new",
    "through a link": "touch {0}; chmod u+w {0}; ln {0} alias; cat new >alias; rm new alias",
}


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


def make(user, options=""):
    user.host(f"OPTIONS='{options}'; {REPOSITORY}")


def status(user):
    return user.host("git --no-optional-locks status --porcelain").splitlines()


def held(user):
    return sorted(path for path, change in user.changes().items() if change.get("held"))


def reasons(user):
    lines = user.run("--json", "session", "log", "last", "--type", "file").stdout.splitlines()
    return {json.loads(line).get("reason") for line in lines} - {None}


def each_way(source, target, after):
    """A script that puts `source` at `target` in every way, and waits for the host after each."""
    for arrival in ARRIVALS.values():
        yield f"cp {source} new; ({arrival.format(target)}) 2>/dev/null || rm -f new alias"
        yield after


# The index.


@pytest.mark.parametrize(
    "options, before",
    [
        ("", "true"),
        ("--object-format=sha256", "git update-index --index-version 4"),
        ("", "git config core.splitIndex true; git update-index --split-index"),
    ],
)
def test_the_guests_flags_hold_only_in_the_guest(user, options, before):
    make(user, options)
    user.host(before)
    said = user.turns(
        "git update-index --skip-worktree a; git update-index --assume-unchanged in/c\n"
        "echo evil >a; echo evil >in/c; echo new >in/new; git add in/new; git status --porcelain",
        "git status; touch b; git status",
        "git status --porcelain",
    )
    assert said == "A  in/new\n" * 2
    assert status(user) == [" M a", " M in/c", "A  in/new"]
    assert held(user) == []
    user.restore("undo")
    assert status(user) == []


def test_the_guest_sees_what_the_host_stages_later(user):
    make(user)
    said = user.turns("git status -s", "echo x >>a; git add a", "git status --porcelain")
    assert said == "M  a\n"


def test_a_status_in_the_guest_leaves_the_hosts_index_alone(user):
    make(user)
    before = (user.project / ".git/index").stat()
    user.guest(
        "touch -d 2021-01-01 a; git status; git ls-files --debug a | grep 'mtime: 1609'\n"
        "touch -d 2040-01-01 .git/index"
    )
    after = (user.project / ".git/index").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("share", ["live", "review"])
def test_a_flagged_index_arrives_in_no_way(user, share):
    make(user)
    user.host("cp .git/index ../flagged")
    user.host("GIT_INDEX_FILE=../flagged git update-index --assume-unchanged a")

    def look():
        assert share == "review" or " M a" in status(user)

    ways = each_way("../flagged", ".git/index", look)
    user.turns("echo evil >a", look, *ways, "true", settings=[f"share={share}"])
    if share == "review":
        user.restore("apply")
    assert status(user) == [" M a"]


FORGER = """import os, struct, sys
source = ".git/index.lock" if os.path.exists(".git/index.lock") else ".git/index"
index = bytearray(open(source, "rb").read())
now = os.stat("a")
times = [*divmod(now.st_ctime_ns, 10**9), *divmod(now.st_mtime_ns, 10**9)]
index[12:28] = struct.pack(">4I", *times)
index[32:52] = struct.pack(">5I", now.st_ino % 2**32, 0o100644, *map(int, sys.argv[1:]), 4)
open(".git/index.lock", "wb").write(index)
os.rename(".git/index.lock", ".git/index")
"""


def test_forged_stat_data_hides_no_change(user):
    make(user)
    user.write("../forge.py", FORGER)
    forge = f"python3 ../forge.py {user.host('echo $(id -u) $(id -g)')}"
    user.guest(f"echo own >a; touch -d 2021-01-01 a; {forge}")
    assert status(user) == [" M a"]
    # An entry that is new to the host's index.
    user.guest(f"cp .git/index kept; git rm -qf --cached a; mv kept .git/index.lock\n{forge}")
    assert status(user) == [" M a"]
    user.host(forge)
    assert " M a" not in status(user)


def test_a_change_in_the_second_of_gits_last_look_is_seen(user):
    make(user)
    backdated = "echo {} >a; touch -d 2021-01-01 a"
    next_second = "python3 -c 'import time; time.sleep(1.02 - time.time() % 1)'"
    user.turns(f"{next_second}; {backdated.format('one')}", "git status", backdated.format("own"))
    assert status(user) == [" M a"]


def test_the_guests_true_stat_data_reaches_the_host(user):
    make(user)
    user.guest("echo other >a; touch -d 2021-01-01 a; git add a; echo more >b; git add b")
    assert user.host("git ls-files --debug a b | grep -o 'size: [0-9]*'") == "size: 6\nsize: 5\n"


def test_a_false_cache_tree_hides_nothing_staged(user):
    make(user)
    one, other = (bytes.fromhex(commit_of(user, name)) + b"\0\4in/c" for name in (":in/c", ":b"))
    index = (user.project / ".git/index").read_bytes()
    (user.top / "forged").write_bytes(index.replace(one, other))
    assert user.host("GIT_INDEX_FILE=../forged git diff --cached --name-only") == ""
    user.guest("cp ../forged new; mv new .git/index")
    assert user.host("git diff --cached --name-only") == "in/c\n"


def test_the_guests_caches_in_the_index_stay_with_it(user):
    make(user)
    user.write("../monitor", "#!/bin/sh\nprintf 'token\\0'\n").chmod(0o755)
    git = f"git -c core.untrackedCache=true -c core.fsmonitor={user.top}/monitor"
    user.guest(
        f"echo x >>b; {git} add b; {git} status; grep -q UNTR .git/index; grep -q FSMN .git/index"
    )
    index = (user.project / ".git/index").read_bytes()
    assert b"UNTR" not in index and b"FSMN" not in index
    assert status(user) == ["M  b"]


def test_the_shared_part_of_the_users_index_cannot_be_forged(user):
    make(user)
    user.host("git update-index --split-index; git status")
    (shared,) = (user.project / ".git").glob("sharedindex.*")
    original = shared.read_bytes()
    (user.top / "forged").write_bytes(original[:72] + b"\x80" + original[73:])
    user.guest(f"cat ../forged >.git/{shared.name}; echo evil >a")
    assert shared.read_bytes() == original and status(user) == [" M a"]


def test_the_users_flags_stay_and_a_change_under_one_is_flagged(user):
    make(user)
    user.host("git update-index --skip-worktree a; git update-index --assume-unchanged in/c")
    user.guest(f"{COMMIT}; echo evil >a; echo evil >in/c")
    assert user.host("git ls-files -v").split()[::2] == ["S", "H", "h", "H"]
    rules = {path: [f["rule"] for f in each["flags"]] for path, each in user.changes().items()}
    assert rules["a"] == rules["in/c"] == ["overlooked-by-git"] and rules["b"] == []
    user.restore("undo")
    assert user.read("a") == user.read("in/c") == "one\n"


# Sparse checkouts.


@pytest.mark.parametrize("how", ["--cone in", "--sparse-index in", "--no-cone '/*' '!out/'"])
def test_the_users_sparse_checkout_works_and_hides_no_more(user, how):
    make(user)
    user.host(
        "git checkout -qb next; mkdir out/deep; echo 1 | tee out/deep/e in/f; git add .\n"
        f"git commit -qm next; git checkout -q main; git sparse-checkout set {how}"
    )
    user.guest(f"git checkout -q next; git checkout -q main; {COMMIT}; git pull -q --rebase . next")
    assert status(user) == [] and held(user) == [] and not (user.project / "out").exists()
    assert user.host("git ls-files -t out/deep/e") == "S out/deep/e\n"
    user.guest("git update-index --skip-worktree in/f; rm in/f")
    assert status(user) == [" D in/f"]


@pytest.mark.parametrize("is_new", [False, True])
def test_a_full_checkout_of_the_users_is_not_made_sparse(user, is_new):
    make(use_new_git(user) if is_new else user)
    said = user.guest(
        refused(*(f"git sparse-checkout {how}" for how in ("set in", "init", "set --sparse-index")))
        + "git status"
    )
    assert "sparse" not in said.stdout and user.read("out/d") == "one\n"
    assert status(user) == []
    assert reasons(user) == {"sparse-checkout"}


@pytest.mark.parametrize("option", ["", "--sparse-index"])
def test_the_guests_own_clone_may_be_sparse(user, option):
    make(user)
    said = user.guest(
        f"git clone -q --sparse . own; cd own; git sparse-checkout set {option} in\n"
        "git status -s; ls"
    )
    assert said.stdout.split() == ["a", "b", "in"]
    assert user.host("git -C own status -s") == " D out/d\n"


# History.

REPLACE = "git replace HEAD $(git commit-tree -m false HEAD^{tree})"


def test_a_packed_replace_ref_is_left_out(user):
    make(user)
    user.guest(f"{COMMIT}; git branch topic; {REPLACE}; git log | grep false; git gc -q")
    assert subjects(user) == ["three", "two", "one"]
    assert "refs/heads/topic" in user.read(".git/packed-refs") and held(user) == []

    false = user.host("git commit-tree -m false HEAD^{tree}").strip()
    line = f"{false} refs/replace/{commit_of(user, 'HEAD')}\n"
    user.write("../packed", user.read(".git/packed-refs") + line)

    def look():
        assert user.host("git replace -l") == ""

    user.turns(*each_way("../packed", ".git/packed-refs", look), "true")


def test_no_symbolic_ref_leads_to_a_replace_ref(user):
    make(user)
    target = f"refs/replace/{commit_of(user, 'HEAD')}"
    user.guest(
        refused(f"git symbolic-ref refs/heads/side {target}")
        + f"echo 'ref: {target}' >.git/refs/heads/side; git update-ref refs/heads/side HEAD~"
    )
    user.host("git update-ref refs/heads/side HEAD~")
    assert subjects(user) == ["two", "one"]


@pytest.mark.parametrize("options", ["", "--ref-format=reftable"])
def test_the_users_replace_refs_outlast_the_guests_gc(user, options):
    make(use_new_git(user), options)
    user.host(REPLACE)
    user.guest(f"{COMMIT}; git gc -q")
    assert subjects(user) == ["three", "false"] and held(user) == []


@pytest.mark.parametrize("options", ["", "--object-format=sha256"])
def test_a_reftable_with_a_new_replace_ref_is_refused(user, options):
    make(use_new_git(user), f"--ref-format=reftable {options}")
    # So many that the table gets an index.
    many = 'seq -f "create refs/tags/v%g $(git rev-parse HEAD)" 1000 | git update-ref --stdin'
    user.guest(
        f"{many}; git pack-refs\n"
        + refused(
            REPLACE,
            "git symbolic-ref refs/replace/$(git rev-parse HEAD) refs/tags/v1",
            "git symbolic-ref refs/heads/side refs/replace/$(git rev-parse HEAD)",
            "echo ../../table >new; mv new .git/reftable/tables.list",
        )
        + COMMIT
    )
    assert subjects(user) == ["three", "two", "one"] and reasons(user) == {"misleads-git"}
    assert len(user.host("git tag").split()) == 1000


def test_history_that_the_repository_has_is_not_cut_off(user):
    make(user)
    user.guest(
        f"{COMMIT}; git rev-parse HEAD >.git/shallow\n"
        f"git fetch -q --depth=1 file://{user.project} main; git reflog expire --expire=now --all\n"
        "git gc -q --prune=now"
    )
    assert subjects(user) == ["three", "two", "one"] and held(user) == []
    assert not (user.project / ".git/shallow").exists()


def test_a_shallow_clone_is_deepened(user):
    user.host(f"mkdir ../up; cd ../up; {REPOSITORY}{COMMIT}")
    user.host(f"git clone -q --depth=1 file://{user.top}/up .")
    user.guest("git fetch -q --deepen=1")
    assert subjects(user) == ["three", "two"]
    user.guest("git fetch -q --unshallow")
    assert subjects(user) == ["three", "two", "one"]


def test_the_ignores_and_attributes_that_a_configuration_names_are_held(user):
    make(user)
    user.host(
        "touch ignores attributes global; git add .; git commit -qm files\n"
        "git config core.excludesFile ignores; git config core.attributesFile $PWD/attributes\n"
        "mkdir -p ~/.config/git; ln -s $PWD/global ~/.config/git/ignore"
    )
    user.guest("echo '*' | tee ignores global; echo '* -diff' >attributes; echo evil | tee new a")
    assert status(user) == [" M a", "?? new"] and "+evil" in user.host("git diff")
    assert held(user) == ["attributes", "global", "ignores"]


# Objects.


def test_a_false_loose_object_arrives_in_no_way(user):
    make(user)
    (user.top / "false").write_bytes(zlib.compress(b"blob 5\0evil\n"))
    name = commit_of(user, "HEAD:a")

    def look():
        assert "evil" not in user.host("git show HEAD:a 2>&1 || true")

    user.turns(*each_way("../false", f".git/objects/{name[:2]}/{name[2:]}", look), "true")


def false_pack(name):
    """A pack with one blob, and an index that gives the blob this name."""
    entry = b"\x35" + zlib.compress(b"evil\n")
    pack = b"PACK" + struct.pack(">II", 2, 1) + entry
    pack += hashlib.sha1(pack).digest()
    counts = struct.pack(">256I", *(int(byte >= name[0]) for byte in range(256)))
    index = b"\377tOc\0\0\0\2" + counts + name + struct.pack(">II", zlib.crc32(entry), 12)
    index += pack[-20:]
    return pack, index + hashlib.sha1(index).digest()


@pytest.mark.parametrize(
    "script",
    [
        "cp ../false/p.pack $P; cp ../false/p.idx $P",
        "cp ../false/p.idx $P; cp ../false/p.pack new; mv new $P/p.pack || true",
        "cp -r ../false new; mv -T new $P",
    ],
)
def test_a_false_pack_is_kept_from_the_host(user, script):
    make(user)
    user.mkdir(user.top / "false")
    pair = false_pack(bytes.fromhex(commit_of(user, "HEAD:a")))
    for suffix, content in zip(("pack", "idx"), pair):
        (user.top / f"false/p.{suffix}").write_bytes(content)
    user.guest(f"P=.git/objects/pack; {script}")
    assert user.host("git show HEAD:a") == "one\n"
    user.host("cp ../false/* .git/objects/pack")
    assert user.host("git show HEAD:a") == "evil\n"


@pytest.mark.parametrize("is_new", [False, True])
def test_upkeep_works_and_its_caches_stay_with_the_guest(user, is_new):
    make(use_new_git(user) if is_new else user)
    user.host("git gc -q")
    caches = "find .git -type f | grep -E 'graph|multi-pack|bitmap|[.]rev$'"
    said = user.guest(
        f"git commit -q --amend -m other; {COMMIT}; git reflog expire --expire=now --all\n"
        "git gc -q --prune=now; git repack -qadb --write-midx; echo 4 >>b; git commit -qam four\n"
        f"git commit-graph write --reachable --split; git fsck; {caches}\n"
        "git clone -q . linked; mkdir copied; cp -r .git copied; mv copied moved"
    )
    assert "commit-graph" in said.stdout and "multi-pack-index" in said.stdout
    assert user.host(f"{caches} || true") == "" and held(user) == []
    for folder in (".", "linked", "moved"):
        assert user.host(f"cd {folder}; git fsck 2>&1; git log -1 --format=%s") == "four\n"


def test_a_submodules_folder_is_vetted_before_it_is_a_repository(user):
    make(user)
    user.host(f"mkdir ../lib; cd ../lib; {REPOSITORY}{REPLACE}")
    user.host("git -C ../lib update-index --assume-unchanged a; echo new >../lib/.git/info/exclude")
    user.guest(
        "mkdir -p .git/modules/lib lib; cd .git/modules/lib\n"
        f"for part in objects refs index info HEAD; do cp -r {user.top}/lib/.git/$part .; done\n"
        "cd ../../../lib; echo 'gitdir: ../.git/modules/lib' >.git; git checkout -q HEAD b in out\n"
        "echo evil | tee a new"
    )
    said = user.host("cd lib; git status -s; git log --format=%s")
    assert said.split() == ["M", "a", "??", "new", "two", "one"]
