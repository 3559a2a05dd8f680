"""Reads a project's state by value, whatever git's storage: refs, stash, index and files."""

import collections

# `kind` is "ref", "stash", "index" or "file". `repository` is a working folder, such as ".".
Key = collections.namedtuple("Key", "kind repository name")

# What undo, redo and apply name the branches that they make.
RESCUE = "refs/heads/vmctl-"

REPOSITORY = r"""
echo repository {0}
git -C {0} for-each-ref --format='ref %(refname) %(objectname)'
head=$(git -C {0} symbolic-ref -q HEAD || git -C {0} rev-parse HEAD); echo ref HEAD $head
stash=$(git -C {0} stash list --format=%H); for id in $stash; do echo stash $id; done
echo index; git -C {0} ls-files --stage
echo commits; git -C {0} log --all $stash --format='%H %cn %P' --
"""
FILES = "echo files; find . -name .git -prune -o -type f -exec sha1sum {} +\n"


def state_script(repositories):
    """Prints what State reads, and writes nothing."""
    return "".join(REPOSITORY.format(each) for each in repositories) + FILES


class State:
    """`values` has each Key's value. A symbolic HEAD's value is the name of its branch."""

    def __init__(self, printed):
        self.values = {}
        self.rescues = {}
        self.stashes = collections.defaultdict(list)
        # For each repository, the commits that a ref or the stash reaches: (committer, parents).
        self.commits = collections.defaultdict(dict)
        part = repository = None
        for words in map(str.split, printed.splitlines()):
            if words[0] == "repository":
                part, repository = "refs", words[1]
            elif len(words) == 1:
                part = words[0]
            elif part == "refs":
                self.add_ref(repository, *words)
            elif part == "index":
                key = Key("index", repository, words[3])
                self.values[key] = (*self.values.get(key, ()), *words[:3])
            elif part == "commits":
                self.commits[repository][words[0]] = words[1], words[2:]
            else:
                self.values[Key("file", ".", words[1].removeprefix("./"))] = words[0]

    def add_ref(self, repository, kind, name, value=None):
        key = Key(kind, repository, name)
        if kind == "stash":
            self.values[key] = name
            self.stashes[repository].append(name)
        elif name.startswith(RESCUE):
            self.rescues[key] = value
        elif name != "refs/stash":
            self.values[key] = value

    def __getitem__(self, key):
        return self.values.get(key)

    def differences(self, other):
        keys = {*self.values, *other.values}
        return sorted(key for key in keys if self[key] != other[key])

    def ancestors(self, repository, tips):
        """Those of this state's commits that the tips reach."""
        commits, found, waiting = self.commits[repository], set(), list(tips)
        while waiting:
            if (commit := waiting.pop()) in commits and commit not in found:
                found.add(commit)
                waiting += commits[commit][1]
        return found

    def on_branches(self, repository):
        tips = [
            value
            for key, value in {**self.values, **self.rescues}.items()
            if key[:2] == ("ref", repository) and key.name.startswith("refs/heads/")
        ]
        return self.ancestors(repository, tips)
