"""Disks that last by the user's choice: after a resume, an edit, or in a project's layer."""

import concurrent.futures

import pytest

from disks import diff
from faults import SMALL


def homes(result):
    return [each["path"] for each in result["disk"] if each["path"].startswith("/home/agent/made")]


def resume_goes_on_and_leaves_the_parent_intact(user):
    script = "echo held >>.envrc; cd; echo $WORD $(nproc) $(ls); touch made-$(ls | wc -l)"
    assert user.sh(script, *SMALL, "--env", "WORD=kept") == "kept 1\n"
    parent = user.json("session", "show", "last")["id"]
    assert user.run("session", "resume", "last", timeout=1500).stdout == "kept 1 made-0\n"
    assert user.json("session", "show", "last")["parent"] == parent
    user.run("session", "verify", parent)
    user.run("session", "rm", parent)
    assert not (user.project / ".envrc").exists()
    user.run("session", "apply", "last")
    assert (user.project / ".envrc").read_text() == "held\nheld\n"
    assert homes(diff(user, "last")) == ["/home/agent/made-1"]
    assert homes(diff(user, "last", "--against", "clean")) == [
        "/home/agent/made-0",
        "/home/agent/made-1",
    ]
    assert user.sh("ls ~", *SMALL) == ""


def edit_survives_a_changed_definition_and_rolls_back(user):
    def state():
        agent = user.json("agent", "show", "shell")
        return agent["generation"], agent["edited"]

    first = state()[0]
    user.define("secret: [KEY@api.test]").env["KEY"] = "made-up-value"
    edit = "agent", "edit", "shell", "--yes", "--", "sh", "-ec"
    user.run(*edit, "touch ~/failed; exit 3", status=3)
    assert state() == (first, False)
    assert user.run(*edit, "echo $PWD $KEY; touch ~/edited", timeout=1500).stdout == "/home/agent\n"

    user.define("cloud-init: 'runcmd: [touch /rebuilt]'")
    said = user.run("start", *SMALL, "--", "ls", "/home/agent")
    assert said.stdout == "edited\n" and "it has your edits" in said.stderr
    user.run("prune", "--all")
    for expected in (first, False), (first + 1, True):
        user.run("agent", "rollback", "shell")
        assert state() == expected


def layer_is_built_once_and_for_its_project_alone(user):
    agent = user.json("agent", "show", "shell")
    user.write(".vmctl.yaml", "cloud-init: 'runcmd: [touch /layered]'\n")
    user.run("project", "approve")
    for builds in True, False:
        said = user.run("start", *SMALL, "--", "test", "-e", "/layered", timeout=1500).stderr
        assert ("Provisioning" in said) == builds
        user.run("prune", "--all")
    assert [each["check"] for each in user.json("check", "shell")].count("agent") == 2
    user.in_new_project().sh("test ! -e /layered", *SMALL)
    assert user.json("agent", "show", "shell") == agent
    (user.project / ".vmctl.yaml").unlink()
    user.run("prune", "--all")
    assert len(list(user.data.glob("layers/*"))) == 3


STORIES = [
    layer_is_built_once_and_for_its_project_alone,
    edit_survives_a_changed_definition_and_rolls_back,
    resume_goes_on_and_leaves_the_parent_intact,
]


@pytest.fixture(scope="module")
def outcomes(built, new_user):
    """Two at a time, since each spends minutes in boots that use one core."""
    users = {story: new_user().borrow_images(built) for story in STORIES}
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        yield {story: pool.submit(story, user) for story, user in users.items()}


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.__name__)
def test_a(outcomes, story):
    outcomes[story].result()
