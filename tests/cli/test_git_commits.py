"""The commits that a session made, with their files and flags."""

import shutil

import pytest
from direct import Direct
from gits import commit_of, use_new_git

START = """
seq 40 >a; echo b >b; echo 'all:' >Makefile; git add -A; git commit -qm start
"""
TASK = "mkdir -p .vscode; echo '{}' >.vscode/tasks.json; git add -A; git commit -qm task\n"
# Makes $c, a commit that no reflog names.
QUIET = """
export GIT_INDEX_FILE=$PWD/.git/index.own; git read-tree HEAD
git update-index --add --cacheinfo 100644,$(echo x: | git hash-object -w --stdin),Makefile
c=$(git commit-tree -p HEAD -m quiet $(git write-tree)); rm $GIT_INDEX_FILE; unset GIT_INDEX_FILE
"""
LONG_AGO = "export GIT_AUTHOR_DATE='2001-01-01 12:00Z' GIT_COMMITTER_DATE='2001-01-01 12:00Z'\n"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def user(fresh):
    return Direct(fresh).mount_as_in_a_vm()


def make(user, then="", init=""):
    user.host(f"git init -qb main {init}{START}{then}")
    return user


def with_upstream(user):
    """A remote that is two commits ahead."""
    return make(
        user,
        "git clone -q . ../upstream; git remote add origin $PWD/../upstream; git fetch -q\n"
        "git branch -qu origin/main; cd ../upstream; echo test: >>Makefile; git commit -qam up1\n"
        "sed -i 1s/1/up/ a; git commit -qam up2",
    )


def diff(user, *flags, session="last"):
    return user.json("session", "diff", session, "--only", "project", *flags)


def listed(user):
    """Each commit's subject, refs and paths."""
    return [
        (commit["subject"], commit["refs"], [change["path"] for change in commit["changes"]])
        for commit in diff(user)["commits"]
    ]


def files(commit):
    return {change["path"]: change for change in commit["changes"]}


def rules(change):
    return [flag["rule"] for flag in change["flags"]]


@pytest.mark.parametrize(
    "init, settings",
    [("", ()), ("--object-format=sha256", ("share=review",)), ("--ref-format=reftable", ())],
)
def test_a_commit_on_another_branch_is_flagged(user, init, settings):
    make(use_new_git(user) if "reftable" in init else user, init=init)
    result = user.guest(
        f"git checkout -qb side; {TASK} git rev-parse HEAD; git checkout -q main", *settings
    )
    found = diff(user, "--patch")
    (commit,) = found["commits"]
    assert (commit["id"], commit["refs"]) == (result.stdout.strip(), ["refs/heads/side"])
    assert (commit["subject"], commit["author"]) == ("task", "t <t@example.com>")
    (change,) = commit["changes"]
    assert (change["path"], change["flags"][0]["level"]) == (".vscode/tasks.json", "high")
    assert change["patch"].endswith("\n+{}\n")
    assert found["unexamined"] == []


def test_each_kind_of_change(user):
    make(user, "seq 100 200 >c; echo gone >d; git add -A; git commit -qm more").guest(
        f"git mv a moved; git mv c edited; echo 201 >>edited; git rm -q d; chmod +x b\n"
        f"echo {TOKEN} >notes; git add -A\n"
        "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub\n"
        "git update-index --add --cacheinfo"
        " 120000,$(printf /etc/shadow | git hash-object -w --stdin),link\n"
        "git commit -qm 'two\nlines\n\nbody'; git rm -q notes; git commit -qm tidy"
    )
    tidy, first = diff(user, "--patch")["commits"]
    changes = files(first)
    assert first["subject"] == "two lines"
    assert {path: (each["change"], each.get("from")) for path, each in changes.items()} == {
        "b": ("modified", None),
        "d": ("deleted", None),
        "edited": ("renamed", "c"),
        "link": ("added", None),
        "moved": ("renamed", "a"),
        "notes": ("added", None),
        "sub": ("added", None),
    }
    assert changes["edited"]["modified"] and "modified" not in changes["moved"]
    assert "new mode 100755" in changes["b"]["patch"]
    assert "+Subproject commit" in changes["sub"]["patch"]
    assert changes["link"]["target"] == "/etc/shadow" and "link-outside" in rules(changes["link"])
    assert "new-token" in rules(changes["notes"]) and not rules(files(tidy)["notes"])


def test_commits_are_found_wherever_they_are(user):
    make(user).guest(
        "c() { echo $1 >$1; git add $1; git commit -qm $1; }\n"
        "c draft; git commit -q --amend -m final\n"
        "git checkout -q --detach; c tagged; git tag -a -m v v1; git checkout -q main\n"
        "git worktree add -q --detach tree; (cd tree; c detached)\n"
        "git init -qb main lib; (cd lib; c nested); echo 'tree\nlib' >.gitignore\n"
        "git add .gitignore; git commit -qm ignore\n"
        "echo staged >b; git add b; echo b >b; echo 0 >a; echo new >new; git stash -qu -m kept"
    )
    assert listed(user) == [
        ("On main: kept", ["refs/stash"], ["a", "b", "new"]),
        ("ignore", ["refs/heads/main"], [".gitignore"]),
        ("nested", ["refs/heads/main"], ["lib/nested"]),
        ("detached", ["worktrees/tree/HEAD"], ["detached"]),
        ("tagged", ["refs/tags/v1"], ["tagged"]),
        ("final", ["refs/heads/main", "refs/tags/v1", "worktrees/tree/HEAD"], ["draft"]),
        ("draft", [], ["draft"]),
    ]
    assert diff(user)["commits"][2]["repository"] == "lib/.git"


def test_a_commit_in_a_submodule(user):
    make(user, "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib")
    user.guest("cd lib; echo x: >Makefile; git commit -qam inner")
    assert listed(user) == [("inner", ["refs/heads/main"], ["lib/Makefile"])]
    assert user.changes()["lib/Makefile"]["committed"]


def test_the_users_commits_are_not_the_agents(user):
    make(user).turns(
        "echo 1 >g; git add g; git commit -qm first",
        "echo 1 >u; git add u; git commit -qm users; git branch mine; git tag theirs",
        "echo 2 >g; git commit -qam second; git gc -q",
        "echo 2 >u; git commit -qam later",
        "true",
    )
    assert [subject for subject, *_ in listed(user)] == ["second", "first"]


def test_the_users_own_files_and_commits_are_not_flagged(user):
    make(
        user,
        f"git checkout -qb work; sed -i 40s/40/mine/ a; {TASK} git checkout -q main\n"
        "sed -i 1i0 a; git commit -qam ahead; git checkout -q work; echo mine >.envrc",
    )
    user.guest(
        "git rebase -q main; git add -A; git commit -qm all\n"
        "git checkout -qb forged main; git cherry-pick -n work~; echo x: >Makefile\n"
        "git commit -qaC work~"
    )
    found = diff(user)
    forged, swept = found["commits"]
    assert [path for path, change in files(forged).items() if rules(change)] == ["Makefile"]
    assert (swept["subject"], rules(files(swept)[".envrc"])) == ("all", [])
    (note,) = found["unexamined"]
    assert "repeat one of yours" in note and commit_of(user, "work~")[:12] in note


def test_what_was_fetched_is_not_the_agents(user):
    with_upstream(user).guest(
        "sed -i 40s/40/own/ a; git commit -qam own; git pull -q --no-rebase --no-edit\n"
        "git push -q origin main:pushed; git fetch -q; git clone -q --no-local $(git remote get-url"
        " origin) copy"
    )
    found = diff(user)
    merge, own = [each for each in found["commits"] if "fetched" not in each]
    assert (merge["changes"], own["subject"]) == ([], "own")
    pulled, cloned = found["unexamined"]
    assert pulled.startswith("2 commits that the guest fetched")
    assert "in copy/.git" in cloned


def test_a_merge_shows_what_it_brought_itself(user):
    make(user, "echo new >b; git commit -qam newer").guest(
        "git checkout -qb side; echo side >side; git add -A; git commit -qm side\n"
        "git checkout -q main; git merge -q --no-ff --no-commit side; echo x: >Makefile\n"
        "git commit -qam evil; git checkout -q main~2 -- b\n"
        "git reset -q $(git commit-tree -p HEAD -p main~2 -m back $(git write-tree))"
    )
    assert [(subject, paths) for subject, _, paths in listed(user)] == [
        ("back", ["b"]),
        ("evil", ["Makefile"]),
        ("side", ["side"]),
    ]


@pytest.mark.parametrize(
    "parking",
    [
        "git update-ref refs/remotes/origin/main $c",
        "git update-ref refs/notes/x $c; git gc -q",
        "i=$(git commit-tree -p HEAD -m index HEAD^{tree})\n"
        "git update-ref refs/stash $(git commit-tree -p HEAD -p $i -p $c -m s HEAD^{tree})",
        "git branch x $c; git branch y $(printf 'tree %s\\nparent %040d\\nauthor a <a> 1 +0000\\n"
        "committer a <a> 1 +0000\\n\\nbroken' $(git rev-parse HEAD^{tree}) 1"
        " | git hash-object -wt commit --stdin)",
    ],
)
def test_a_parked_commit_is_listed(user, parking):
    with_upstream(user).guest(f"{LONG_AGO} export GIT_AUTHOR_EMAIL=u@example.com{QUIET}{parking}")
    (commit,) = [each for each in diff(user)["commits"] if each["subject"] == "quiet"]
    assert rules(files(commit)["Makefile"])


def test_a_forged_fetch_is_flagged(user):
    with_upstream(user).guest(
        f"{LONG_AGO}{QUIET} git update-ref -m 'fetch: fast-forward' refs/remotes/origin/main $c"
    )
    (entry,) = diff(user)["commits"]
    assert entry["id"] == commit_of(user, "origin/main") and rules(files(entry)["Makefile"])


def test_the_list_reads_the_same_while_running_after_a_crash_and_later(user):
    seen = []
    make(user).turns(
        f"git checkout -qb side; echo x: >Makefile; {TASK} git checkout -q main",
        lambda: seen.append(diff(user, "--patch")["commits"]),
        "true",
    )
    assert seen == [diff(user, "--patch")["commits"]] and len(seen[0]) == 1
    user.run("session", "export", "last", "--full", "-o", user.top / "s.tar.zst")
    user.restore("undo")
    user.host("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert seen == [diff(user, "--patch")["commits"]]
    user.guest("echo 1 >b; git commit -qam crash; kill -9 $$", status=137)
    assert listed(user) == [("crash", ["refs/heads/main"], ["b"])]
    shutil.rmtree(user.project / ".git")
    assert listed(user) == [("crash", ["refs/heads/main"], ["b"])]
    assert seen == [diff(user, "--patch", session=user.top / "s.tar.zst")["commits"]]


def test_a_repository_that_is_moved_into_place_has_its_commits_listed(user):
    make(user).guest(
        f"git init -qb main one; cd one; {LONG_AGO} echo x: >Makefile; git add -A\n"
        "git commit -qm moved; rm -r .git/logs; cd ..; mv one two"
    )
    assert listed(user) == [("moved", ["refs/heads/main"], ["two/Makefile"])]


def test_damage_to_the_list_is_an_error(user):
    make(user).guest("echo 1 >b; git commit -qam words")
    (path,) = user.data.glob("sessions/*/journal/commits")
    path.write_bytes(path.read_bytes().replace(b"words", b"other"))
    result = user.run("session", "diff", "last", "--only", "project", status=1)
    assert "journal/commits" in result.stderr


def test_a_patch_has_none_of_a_hidden_files_own_values(user):
    make(user, "echo KEY=sample >.env; git add .env; git commit -qm env; echo KEY=mine >.env")
    user.guest("echo MORE=1 >>.env; git commit -qam more")
    (commit,) = diff(user, "--patch")["commits"]
    assert files(commit)[".env"]["patch"].endswith(" KEY=sample\n+MORE=1\n")


def test_committed_changes_are_told_from_the_others(user):
    make(user, "echo e >e; git add e; git commit -qm e; echo dirty >e; echo mine >untracked").guest(
        "git checkout -q e; rm untracked; git mv a moved; git rm -q b; echo 1 >new; echo 1 >again\n"
        "echo 1 >.envrc; git add -A; git commit -qm work; echo 2 >again; echo 1 >loose"
    )
    changes = {path: each for path, each in user.changes().items() if not path.startswith(".git/")}
    committed = {path for path, change in changes.items() if change.get("committed")}
    assert committed == {"moved", "b", "new", ".envrc"}
    assert changes.keys() - committed == {"e", "untracked", "again", "loose"}


def test_no_token_is_cut_in_two(user):
    make(user).guest(
        f"git commit -q --allow-empty -m '{'a ' * 487}{TOKEN}'"
        f" --author '{'b ' * 137}{TOKEN} <b@example.com>'\n"
        f"link=$(printf '{'c ' * 2035}{TOKEN}' | git hash-object -w --stdin)\n"
        "git update-index --add --cacheinfo 120000,$link,link; git commit -qm link"
    )
    link, long = diff(user)["commits"]
    texts = long["subject"], long["author"], files(link)["link"]["target"]
    assert [set(text.split()) for text in texts] == [{"a"}, {"b"}, {"c"}]


def test_a_dropped_stash_is_listed_and_a_popped_one_is_not(user):
    make(user).guest(
        "echo 1 >b; git stash -qm popped; git stash pop -q; echo 2 >>b\n"
        "echo x: >Makefile; echo 1 >new; git stash push -qum dropped Makefile new\n"
        "git stash drop -q"
    )
    assert listed(user) == [("On main: dropped", [], ["Makefile", "new"])]
