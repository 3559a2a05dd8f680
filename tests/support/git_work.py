"""A small repository in each kind of storage, and random git commands to run in it."""

# No git of a test outlives its command, and none waits for the disk.
GLOBAL_CONFIG = """
[gc]
auto = 0
[maintenance]
auto = false
[core]
fsync = none
[init]
defaultBranch = main
"""

# `make FOLDER [INIT-OPTION...]` makes a repository with branches, a tag and a stash, and enters
# it. $UPSTREAMS/FOLDER has further commits to fetch.
MAKE = """
make() {
    folder=$1; shift
    git init -q --template= "$@" $folder; cd $folder; mkdir in out
    for file in a b c in/d out/e; do echo $folder $file >$file; done
    git add .; git commit -qm one; git branch old; git tag -am v0 v0
    echo two >>a; git commit -qam two
    git checkout -qb feat; echo feat >>out/e; echo feat >f; git add .; git commit -qm feat
    git checkout -q main; echo three >>b; git commit -qam three
    echo stashed >>c; git stash -q
    git clone -q --template= . $UPSTREAMS/$folder
    for step in 0 1 2; do (
        cd $UPSTREAMS/$folder; echo $step >up; git add up
        GIT_COMMITTER_NAME=upstream git commit -qm up$step; git branch step$step
    ) done
    git fetch -q --no-tags $UPSTREAMS/$folder step0:refs/remotes/origin/main
}
"""

STORAGES = {
    "loose": "make project",
    "packed": "make project; git gc -q",
    "reftable": "make project --ref-format=reftable",
    "sha256": "make project --object-format=sha256",
    "split-index": "make project; git config core.splitIndex true; git update-index --split-index",
    "sparse-index": "make project; git sparse-checkout set --cone --sparse-index in",
    "worktree": "make project; cd ..; mv project main; cd main; git checkout -qb trunk\n"
    "git worktree add -q ../project main",
    "submodule": "(make project); cd project; (make lib)\n"
    "git submodule -q add $UPSTREAMS/lib lib; git submodule -q absorbgitdirs; git commit -qm lib",
}

FILES = ("a", "b", "c", "in/d", "in/new", "new")

# These leave every value as it is.
UPKEEP = ("gc", "pack_refs", "status")
# These never get in the way of an undo or an apply.
HARMLESS = (*UPKEEP, "fetch", "new_branch", "new_tag")
ALL = (*HARMLESS, "amend", "branch", "tag", "reset", "edit", "stage")
ALL += ("commit",) * 4 + ("checkout", "stash", "merge", "rebase") * 2


class Worker:
    """Makes up the commands of one side, "guest" or "host". Many of them fail, as people's do."""

    def __init__(self, side, random, storage, upstreams):
        self.side = side
        self.random = random
        self.storage = storage
        self.upstreams = upstreams
        self.count = 0
        self.folder = "."

    def command(self, kinds):
        kind = self.random.choice(kinds)
        self.folder = "."
        if self.random.random() < 0.4:
            if self.storage == "submodule":
                self.folder = "lib"
            elif (self.storage, self.side) == ("worktree", "host") and kind in (*UPKEEP, "commit"):
                self.folder = "../main"
        line = getattr(self, kind)()
        return line if self.folder == "." else f"cd {self.folder}; {line}"

    def pick(self, *choices):
        return self.random.choice(choices)

    def word(self):
        """A word that the round has not used yet."""
        self.count += 1
        return f"{self.side}-{self.count}"

    def some_branch(self):
        return self.pick("main", "main", "feat", "feat", "old", "topic", "team/task")

    def some_commit(self):
        return self.pick("HEAD", "HEAD~", "origin/main", "v0", *[self.some_branch()] * 3)

    def combine(self, verb, options=""):
        """A merge or rebase, from a clean tree. Now and then, one that has stopped is left so."""
        other = self.pick("main", "feat", "origin/main", self.some_commit())
        line = f"git commit -am {self.word()} || true; git {verb} {options}{other}"
        return f"{line} || git {verb} --abort" if self.random.random() < 0.8 else line

    def edit(self):
        return f"echo {self.word()} >>{self.pick(*FILES)}"

    def stage(self):
        if self.random.random() < 0.2:
            return f"git rm -f {self.pick(*FILES)}"
        return f"{self.edit()}; git add -A"

    def commit(self):
        return f"{self.edit()}; git add -A; git commit -m {self.word()}"

    def amend(self):
        return f"{self.edit()}; git commit -a --amend -m {self.word()}"

    def new_branch(self):
        return f"git branch {self.word()} {self.some_commit()}"

    def branch(self):
        name = self.some_branch()
        return "git branch " + self.pick(
            f"-f {name} {self.some_commit()}", f"-D {name}", f"-m {name} {self.some_branch()}"
        )

    def new_tag(self):
        return f"git tag {self.pick('', '-am note ')}{self.word()}"

    def tag(self):
        name = self.pick("v0", "v1")
        return "git tag " + self.pick(f"-f {name}", f"-fam {self.word()} {name}", f"-d {name}")

    def stash(self):
        push = f"{self.edit()}; git stash push -u -m {self.word()}"
        return self.pick(push, push, push, "git stash pop", "git stash drop")

    def merge(self):
        return self.combine("merge", f"-m {self.word()} ")

    def rebase(self):
        return self.combine("rebase")

    def reset(self):
        return f"git reset {self.pick('--hard', '--mixed', '--soft')} {self.some_commit()}"

    def checkout(self):
        name = self.some_branch()
        return "git checkout " + self.pick(
            name, name, f"-B {name}", f"-b {self.word()}", f"--detach {self.some_commit()}"
        )

    def gc(self):
        return "git gc"

    def pack_refs(self):
        return "git pack-refs --all"

    def fetch(self):
        source = self.upstreams / ("lib" if self.folder == "lib" else "project")
        refspec = f"+step{self.pick(0, 1, 2)}:refs/remotes/origin/{self.pick('main', 'next')}"
        return f"git fetch --no-tags --no-recurse-submodules {source} {refspec}"

    def status(self):
        return "git status"
