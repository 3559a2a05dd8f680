"""The model of undo, redo and apply in a git repository.

In a round, guest and host take turns with random git commands. The state is read after each turn,
which tells who moved each ref, index entry and file. What vmctl then does is held against that.
"""

import collections
import json
import os
import random
import re

from direct import Direct
from git_state import Key, State, state_script
from git_work import ALL, GLOBAL_CONFIG, HARMLESS, MAKE, STORAGES, UPKEEP, Worker
from gits import use_new_git

# A seed picks one of these in turn: (share, the host's commands, options of undo or apply).
STYLES = (
    ("live", HARMLESS, ()),
    ("review", HARMLESS, ()),
    ("live", ALL, ()),
    ("review", ALL, ()),
    ("live", ALL, ("--force",)),
    ("review", ALL, ("--force",)),
    ("live", ALL, ()),
)

NEVER_A_CONFLICT = re.compile(
    r"\.git/(.*/)?(logs/|objects/|reftable/|refs/remotes/|sharedindex\.|packed-refs$"
    r"|(FETCH|ORIG)_HEAD$|COMMIT_EDITMSG$|AUTO_MERGE$|info/refs$)"
)

Move = collections.namedtuple("Move", "side old new")


def repository_of(conflict):
    return "lib" if "/modules/lib/" in conflict["path"] else "."


class Outcome:
    """One run of undo, redo or apply, with the states around it."""

    def __init__(self, status, result, before, after):
        self.status, self.result, self.before, self.after = status, result, before, after
        conflicts = result["conflicts"]
        self.refs_in_conflict = {
            Key("ref", repository_of(each), each["ref"]) for each in conflicts if "ref" in each
        }
        self.stopped = {key.repository for key in self.refs_in_conflict}
        self.stopped |= {repository_of(c) for c in conflicts if c["path"].endswith("/index")}
        self.files_named = {each["path"] for each in conflicts + result["kept"]}

    def excuses(self, key):
        """Whether the run said why the key need not have its expected value."""
        if key.kind == "file":
            return key.name in self.files_named
        return key.repository in self.stopped

    def lost(self, repository):
        return set(self.before.commits[repository]) - set(self.after.commits[repository])

    def said_dropped(self, repository):
        tips = [each["commit"] for each in self.result.get("dropped", ())]
        return self.before.ancestors(repository, tips)


class Round:
    def __init__(self, world, seed):
        self.user, self.storage = world.user, world.storage
        self.repositories = world.repositories
        self.random = random.Random(f"{self.storage} {seed}")
        self.share, self.host_kinds, self.options = STYLES[seed % len(STYLES)]
        self.guest, self.host = (
            Worker(side, self.random, self.storage, world.upstreams) for side in ("guest", "host")
        )
        self.log = [f"# a {self.share} session"]
        self.moves = collections.defaultdict(list)
        self.start = self.now = self.reviewed = world.start
        # The commits that the host's own commands took off a ref or the stash.
        self.let_go = set()

    # Playing

    def script(self, worker, kinds, most):
        lines = [worker.command(kinds) for _ in range(self.random.randint(1, most))]
        self.log += [f"{worker.side}: {line}" for line in lines]
        tolerant = "".join(f"({line}) </dev/null >/dev/null 2>&1 || true\n" for line in lines)
        return f"export GIT_COMMITTER_NAME={worker.side}\n{tolerant}"

    def note(self, side, before, after):
        for key in before.differences(after):
            self.moves[key].append(Move(side, before[key], after[key]))
            if side == "host":
                had, has = (s.ancestors(key.repository, [s[key]]) for s in (before, after))
                # The value of an annotated tag is no commit, so any commit may have been its.
                if key.name.startswith("refs/tags/") and before[key] and not had:
                    had = set(before.commits[key.repository])
                self.let_go |= had - has

    def look(self, side, script=""):
        """Runs the script on the host, and takes all that has changed for the work of `side`."""
        before, self.now = self.now, State(self.user.host(script + state_script(self.repositories)))
        self.note(side, before, self.now)

    def host_turn(self, script):
        if self.share == "live":
            self.look("guest")
        self.look("host", script)

    def play(self):
        # This commit must succeed, so that no round passes only because the guest can do nothing.
        first = self.guest.commit()
        self.log.append(f"guest: {first}")
        opening = f"(export GIT_COMMITTER_NAME=guest; {first}) >/dev/null\n"
        turns = [opening + self.script(self.guest, ALL, 4)]
        for _ in range(self.random.randint(0, 2)):
            script = self.script(self.host, self.host_kinds, 2)
            turns += [lambda script=script: self.host_turn(script), self.script(self.guest, ALL, 3)]
        if self.share == "review":
            turns[-1] += state_script(self.repositories)
        printed = self.user.turns(*turns, settings=[f"share={self.share}"])
        self.log.append("# the session has ended")
        if self.share == "review":
            self.reviewed = State(printed)
            self.note("guest", self.start, self.reviewed)
        else:
            self.look("guest")
        self.during = {key: list(moves) for key, moves in self.moves.items()}
        if self.random.random() < 0.8:
            self.look("host", self.script(self.host, self.host_kinds, 3))
        self.check_sound()

    def vmctl(self, verb, *options):
        self.log.append(" ".join(("vmctl session", verb, "last", *options)))
        done = self.user.finish(self.user.spawn("--json", "session", verb, "last", *options))
        assert done.returncode in (0, 1) and done.stdout, f"{verb} failed: {done.stderr}"
        return done.returncode, json.loads(done.stdout)

    def run(self, verb, *options):
        status, result = self.vmctl(verb, *options)
        self.log.append(f"# status {status}")
        for part in ("conflicts", "kept", "refs", "branches", "dropped"):
            self.log += [f"# {part}: {json.dumps(each)}" for each in result.get(part, ())]
        self.check_sound()
        before, self.now = self.now, State(self.user.host(state_script(self.repositories)))
        outcome = Outcome(status, result, before, self.now)
        self.check_conflicts(outcome)
        return outcome

    def upkeep(self):
        if self.random.random() < 0.4:
            self.user.host(self.script(self.host, UPKEEP, 2))

    # What the turns tell

    def sides(self, key):
        return {move.side for move in self.moves.get(key, ())}

    def by_guest(self, key):
        """The value before the guest first moved the key, and after it last did."""
        moves = [move for move in self.moves[key] if move.side == "guest"]
        return moves[0].old, moves[-1].new

    # What holds after every run

    def check_sound(self):
        for folder in (*self.repositories, *["../main"] * (self.storage == "worktree")):
            script = f"cd {folder}; git fsck --no-dangling; git cat-file -e HEAD\n"
            script += "git --no-optional-locks status >/dev/null"
            done = self.user.finish(self.user.popen(["sh", "-ec", script]))
            # With a sparse index, git lists the stages of an unfinished merge unasked.
            said = re.sub(r".*: unmerged \(\w+\)\n", "", done.stdout + done.stderr)
            assert not done.returncode and not said, f"the repository {folder} is unsound: {said}"

    def check_conflicts(self, run):
        conflicts = run.result["conflicts"]
        assert run.status == bool(conflicts), "the status doesn't tell whether there are conflicts"
        for each in conflicts:
            assert each["why"], f"{each['path']} is a conflict for no reason"
            assert not NEVER_A_CONFLICT.search(each["path"]), f"{each['path']} is a conflict"
        for key in run.before.differences(run.after):
            stopped = key.kind != "file" and key.repository in run.stopped
            assert not stopped, f"{key} moved in spite of a conflict in its repository"

    def check_hosts_values(self, run):
        for key in run.before.differences(run.after):
            # --force takes a file back to the start even if the guest only wrote the same bytes.
            may_go = self.options and key.kind in ("file", "index") and self.sides(key)
            if self.options and key.name == "HEAD":
                # HEAD can't stay on a branch that has gone.
                may_go = not run.after[key._replace(name=run.before[key])]
            assert "guest" in self.sides(key) or may_go, f"{key} moved, but the guest left it alone"
        for repository in self.repositories:
            before, after = run.before.stashes[repository], run.after.stashes[repository]
            assert len(set(after)) == len(after), "an entry is in the stash twice"
            stay = [each for each in before if each in after]
            assert stay == [each for each in after if each in before], "the stash is reordered"

    def check_commits(self, run, owners):
        """Each commit by one of the owners stays in reach. Any other goes only with a word."""
        for repository in self.repositories:
            lost, commits = run.lost(repository), run.before.commits[repository]
            named = run.said_dropped(repository)
            gone = {each for each in lost if commits[each][0] in owners} - (named & self.let_go)
            assert not gone, f"the host's commits {sorted(gone)} are out of reach"
            silent = (lost & run.before.on_branches(repository)) - named
            assert not silent, f"the commits {sorted(silent)} left their branch without a word"
        made = {key.name for key in run.after.rescues.keys() - run.before.rescues.keys()}
        named = {each["name"] for each in run.result.get("branches", ())}
        assert made <= named, f"the branches {made - named} were made without a word"

    # What holds after a session's first undo, or a review's apply

    def check_guests_values(self, run, forwards):
        for key in [key for key in self.moves if "guest" in self.sides(key)]:
            old, new = self.by_guest(key)
            wanted, found = new if forwards else old, run.after[key]
            if "host" in self.sides(key):
                self.check_contested(run, key, wanted)
            elif not run.excuses(key):
                assert found == wanted, f"{key} is {found}, not {wanted}, and no conflict says why"

    def check_contested(self, run, key, wanted):
        """For a key that both sides moved."""
        old, new = self.by_guest(key)
        before, found = run.before[key], run.after[key]
        hosts_last = before not in (old, new)
        if hosts_last and not self.options:
            assert found == before, f"the host's value of {key} is replaced"
        if old == new or key.name.startswith("refs/remotes/"):
            return
        if hosts_last and not self.options and key.name.startswith("refs/heads/"):
            assert key in run.refs_in_conflict, f"both moved {key}, and it is not a conflict"
        allowed = {wanted}
        if key.kind == "index":
            allowed |= {move.new for move in self.moves[key] if move.side == "host"}
        if self.options:
            allowed.add(self.start[key])
        assert found in allowed or run.excuses(key), f"{key} is {found}, and no conflict says why"

    def check_reviews_commits(self, run):
        for repository in self.repositories:
            commits = self.reviewed.commits[repository]
            made = {c for c in self.reviewed.on_branches(repository) if commits[c][0] == "guest"}
            missing = made - run.after.on_branches(repository)
            assert not missing, f"the review's commits {sorted(missing)} are on no branch"

    def check_reversed(self, first, second):
        """The second run gives back the values from before the first."""
        for key in first.before.differences(second.after):
            # The host had already done by hand what the first run would have done.
            moot = len(self.sides(key)) == 2 and first.before[key] == first.after[key]
            assert moot and second.after[key] in self.by_guest(key), f"{key} has not come back"

    def check_diff(self):
        refs = self.user.json("session", "diff", "last", "--only", "project")["refs"]
        self.log += [f"# diff: {json.dumps(each)}" for each in refs]
        listed = {
            Key("ref", "lib" if "lib" in each.get("repository", "") else ".", each["name"]): each
            for each in refs
        }
        for key, moves in self.during.items():
            sides = {move.side for move in moves}
            if key.kind != "ref" or key.name == "HEAD" or len(sides) == 2:
                continue
            moved = sides == {"guest"} and moves[0].old != moves[-1].new
            expected = (moves[0].old, moves[-1].new) if moved else None
            found = (listed[key]["old"], listed[key]["new"]) if key in listed else None
            assert found == expected, f"the diff has {found} for {key}, not {expected}"

    def check(self):
        review = self.share == "review"
        first = self.run("apply" if review else "undo", *self.options)
        # A review may have amended a commit from before it, or reset that away.
        self.check_commits(first, {"host"} if review else {"host", "base"})
        self.check_hosts_values(first)
        self.check_guests_values(first, forwards=review)
        assert not first.status or self.host_kinds != HARMLESS, "the host did nothing in the way"
        if review:
            self.check_reviews_commits(first)

        self.upkeep()
        second = self.run("undo" if review else "redo")
        for repository in self.repositories:
            commits = first.before.commits[repository]
            hosts = {each for each in commits if commits[each][0] in ("host", "base")}
            gone = hosts - set(second.after.commits[repository]) - self.let_go
            assert not gone, f"the host's commits {sorted(gone)} are out of reach"
        if not first.status:
            assert not second.status, "a run with no conflict can't be reversed"
            self.check_reversed(first, second)
        self.check_diff()


class World:
    """A repository in one kind of storage, of which each round gets a new copy."""

    def __init__(self, fresh, storage):
        self.user = user = Direct(fresh)
        self.storage = storage
        self.repositories = (".", "lib") if storage == "submodule" else (".",)
        if storage == "reftable":
            use_new_git(user)
        self.upstreams = user.mkdir(user.top / "upstreams")
        user.write(user.home / ".gitconfig", GLOBAL_CONFIG)
        user.env["GIT_EDITOR"] = "true"
        user.project = user.mkdir(user.top / "world")
        user.host(
            f"export GIT_COMMITTER_NAME=base; UPSTREAMS={self.upstreams}\n{MAKE}\n"
            f"({STORAGES[storage]}); cp -a . ../original"
        )
        user.project /= "project"
        user.mount_as_in_a_vm(user.top / "world/main/.git" if storage == "worktree" else None)
        self.start = State(user.host(state_script(self.repositories)))

    def reset(self):
        script = f"rm -rf world {self.user.data}; cp -a original world"
        done = self.user.finish(self.user.popen(["sh", "-ec", script], cwd=self.user.top))
        assert not done.returncode, done.stderr

    def play(self, seed):
        """Gives the story of the round if it fails."""
        self.reset()
        round = Round(self, seed)
        try:
            round.play()
            round.check()
        except (AssertionError, KeyError) as error:
            again = f"VMCTL_TEST_SEED={seed} scripts/test tests/cli/test_git_model.py"
            heading = f"seed {seed}: {type(error).__name__}: {error}"
            return "\n    ".join([heading, *round.log, f"# again: {again} -k {self.storage}"])
        return None

    def failures(self, seeds):
        """The stories of the rounds that fail. VMCTL_TEST_SEED, as in 7,20-99, sets the seeds."""
        if chosen := os.environ.get("VMCTL_TEST_SEED"):
            ranges = [each.partition("-") for each in chosen.split(",")]
            seeds = [n for low, _, high in ranges for n in range(int(low), int(high or low) + 1)]
        return [story for seed in seeds if (story := self.play(seed))]
