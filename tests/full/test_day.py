"""One working day on a small monorepo, in order. Only its first start uses the real mirrors."""

import json

import pytest

import forge
from browser import Browser
from harness import CHECKOUT, Session, wait_until
from internet import API, isolated
from terminal import Terminal

FILES = {
    ".gitignore": "node_modules\n.venv\n",
    "package.json": json.dumps({"private": True, "workspaces": ["web"]}),
    "web/package.json": json.dumps({"name": "web", "devDependencies": {"vite": "^5"}}),
    "web/index.html": '<body><script type="module" src="main.js"></script>',
    "web/main.js": "document.title = 'morning'",
    "api/main.py": "print('from the api')",
}

# An image with one program of the guest's own, and what that needs.
IMAGE = """
tar -ch /usr/bin/curl $(ldd /usr/bin/curl | grep -o '/[^ ]*') 2>/dev/null |
    docker import - curl >/dev/null
"""
# As in the manual.
RECIPE = "-e GH_TOKEN"


@pytest.fixture(scope="module")
def user(built, new_user, root):
    user = new_user().borrow_images(built)
    for name, text in FILES.items():
        user.write(name, text)
    user.write(".vmctl.yaml", (CHECKOUT / "examples/project.vmctl.yaml").read_text())
    user.run("project", "approve")
    user.run("start", "--", "true", timeout=3600)
    with isolated(new_user().project) as user.internet:
        user.branches = forge.set_up(user, user.internet)
        yield user
        for session in user.running():
            user.run("session", "stop", session)


def test_a_second_start_provisions_and_installs_nothing(user):
    script = "psql -Atc 'select 6 * 7'; .venv/bin/python api/main.py; ls node_modules/.bin/vite"
    result = user.run("start", "--", "sh", "-ec", script)
    assert result.stdout == "42\nfrom the api\nnode_modules/.bin/vite\n"
    assert "Provisioning" not in result.stderr
    assert Session(user, "last").log("--type", "net") == []


def test_a_container_calls_a_host_with_a_secret(user):
    call = (
        """curl /usr/bin/curl -sS -H "Authorization: token $GH_TOKEN" https://api.github.com/user"""
    )
    script = f"{IMAGE} docker run --rm {RECIPE} {call}"
    assert user.sh(script, "--allow", API, timeout=1800) == '{"login": "tester"}'
    assert RECIPE in (CHECKOUT / "docs/workflow.md").read_text()


def test_the_dev_server_reloads_on_an_edit_on_the_host(user):
    command = "node_modules/.bin/vite web --host 127.0.0.1".split()
    session = user.detach("--publish", "5173:5173", command=command)
    wait_until(lambda: "script" in user.host("curl -s localhost:5173 || true"), 900)
    with Browser() as browser:
        browser.call("Page.navigate", url="http://localhost:5173/")
        wait_until(lambda: browser.evaluate("document.title") == "morning", 600)
        user.host("echo \"document.title = 'noon'\" >web/new; mv web/new web/main.js")
        wait_until(lambda: browser.evaluate("document.title") == "noon", 300)
    user.run("session", "stop", session.id)


def test_two_tasks_at_once_and_one_undone(user):
    task = "ls node_modules/.bin/vite; hostname >task; git add .; git commit -qm task"
    task += "; git push -qu origin HEAD"
    starts = [
        user.spawn("start", "--worktree", name, "--allow", API, "--", "sh", "-ec", task)
        for name in ("one", "two")
    ]
    results = [user.finish(start) for start in starts]
    assert [result.returncode for result in results] == [0, 0], results
    assert user.branches() == ["one", "two"]
    user.run("session", "undo", "one", "--yes")
    assert (
        user.host("git rev-list --count one; git rev-list --count two; git show two:task")
        == "1\n2\ntwo\n"
    )


def test_a_session_that_was_closed_by_accident_comes_back_with_its_rows(user):
    with Terminal(user, "start", "--", "psql", "-At") as terminal:
        terminal.expect("agent=#")
        terminal.type("create table day as select generate_series(1, 1234);\n")
        terminal.expect("SELECT 1234")
    with Terminal(user, "session", "resume", "last") as terminal:
        terminal.expect("agent=#", timeout=1800)
        terminal.type("select 'rows:' || count(*) from day;\n")
        terminal.expect("rows:1234")


def test_a_failing_layer_leaves_the_agent_as_it_was(user):
    agent, other = user.json("agent", "show", "shell"), user.in_new_project()
    other.write(".vmctl.yaml", "cloud-init: 'runcmd: [touch /half, exit 7]'\n")
    other.run("project", "approve")
    said = other.run("start", "--", "true", status=125, timeout=1800).stderr
    assert "step 2 of runcmd" in said and ".vmctl.yaml" in said
    other.sh("test ! -e /half", "--no-project-file")
    assert user.json("agent", "show", "shell") == agent
