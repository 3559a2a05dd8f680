"""What a diff and a report show first, and the diff's paths, counts, colour and pager."""

import re

import pytest

from browser import Browser
from direct import Direct
from terminal import Terminal

WORK = """
git switch -qc tasks; mkdir .vscode; echo '{"tasks": []}' >.vscode/tasks.json
git add .vscode; git commit -qm 'Add tasks'; git switch -q main
echo more >>README; git commit -qam 'Say more'
printf 'check(user)\\n\\033]0;owned\\007\\n' >src/auth.js
mkdir build; cd build; seq 3100 | xargs touch; echo built >1
"""


@pytest.fixture(scope="module")
def user(new_user):
    user = Direct(new_user()).mount_as_in_a_vm()
    user.write("src/auth.js", "allow()\n")
    user.write("README", "read\n")
    user.write(".gitignore", "build/\n")
    user.host("git init -qb main; git add -A; git commit -qm first")
    user.guest(WORK)
    return user


def diff(user, *flags, **options):
    return user.run("session", "diff", "last", "--only", "project", *flags, **options)


def on_a_terminal(user, *flags, **env):
    user = user.in_new_project()
    user.env.update({"PAGER": "", **env})
    (session,) = user.json("session", "ls")
    with Terminal(user, "session", "diff", session["id"], "--only", "project", *flags) as terminal:
        return terminal.wait(), terminal.output.decode()


def test_commits_come_first_and_ignored_files_are_one_line(user):
    lines = diff(user).stdout.splitlines()
    assert len(lines) < 20
    titles = [re.sub(r"\b[0-9a-f]{12} ", "", line) for line in lines if not line.startswith(" ")]
    assert sorted(titles[:2]) == ["commit (main): Say more", "commit (tasks): Add tasks"]
    rest = lines[lines.index(titles[2]) + 1 :]
    assert "  modified src/auth.js" in rest and "  modified README" not in rest
    assert "  folded   build/: 3100 added, ignored by git" in rest
    assert lines[lines.index("  added    .vscode/tasks.json") + 1].startswith("           ! high: ")
    assert diff(user, "--all").stdout.count(" build/") == 3100


def test_json_and_a_patch_into_a_pipe_have_everything(user):
    assert sum(path.startswith("build/") for path in user.changes()) == 3100
    assert diff(user, "--format", "json").stdout == diff(user, "--json").stdout
    patch = diff(user, "--patch").stdout
    assert patch.count("diff --git a/build/") == 3100 and "\033]0;owned" in patch
    assert "not 'xml'" in diff(user, "--format", "xml", status=2).stderr


def test_paths_narrow_it(user):
    def paths(*given, **options):
        found = user.json("session", "diff", "last", *given, "--only", "project", **options)
        in_commits = [each for commit in found["commits"] for each in commit["changes"]]
        return {each["path"] for each in found["project"] + in_commits}

    assert paths("src") == paths("*.js") == paths(user.project / "src/") == {"src/auth.js"}
    assert paths("auth.js", "../README", cwd=user.project / "src") == {"src/auth.js", "README"}
    assert paths(".vscode") == {".vscode/tasks.json"}
    assert "  added    build/1\n" in diff(user, "build/1").stdout
    assert "changed nothing at sr" in diff(user, "sr").stderr
    diff(user, "src", "--fail-on", "high")
    diff(user, ".vscode", "--fail-on", "high", status=3)


def test_stat_counts_lines(user):
    text = diff(user, "--stat").stdout
    assert "  modified src/auth.js | +2 -1\n" in text and "check(user)" not in text
    assert "2 files changed, 3 insertions(+), 1 deletion(-)" in text


def test_a_terminal_gets_the_work_in_colour_and_no_sequence_of_the_guests(user):
    status, shown = on_a_terminal(user, "--patch")
    assert status == 0 and shown.count("\n") < 60
    assert "\033[32m+check(user)\033[m" in shown and '+{"tasks": []}' in shown
    assert "\033]" not in shown and "build/: 3100 added" in shown
    assert "\033" not in on_a_terminal(user, "--patch", NO_COLOR="1")[1]


def test_a_terminal_gets_a_pager(user):
    assert "paged: " in on_a_terminal(user, PAGER="sed 's/^/paged: /'")[1]
    assert "paged: " not in on_a_terminal(user, "--no-pager", PAGER="sed 's/^/paged: /'")[1]
    assert on_a_terminal(user, "--all", "--fail-on", "high", PAGER="true") == (3, "")
    shown = on_a_terminal(user, PAGER="no-such-pager")[1]
    assert "can't run $PAGER" in shown and "src/auth.js" in shown


def test_the_report_leads_with_the_work(user):
    user.run("session", "report", "last", "-o", "../report.html")
    page = user.top / "report.html"
    assert page.stat().st_size < 200_000
    with Browser() as browser:
        browser.open(page)
        text = browser.evaluate("document.body.innerText")
        assert browser.evaluate("[...document.links].every(a => document.querySelector(a.hash))")
    assert "1 finding of high risk" in text
    parts = "Add tasks", "+check(user)", "3100 added", "\nFindings\n"
    order = [text.index(part) for part in parts]
    assert order == sorted(order)
