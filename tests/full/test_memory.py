"""The real agents keep their memory of a project, against mock models with no route out."""

import re

import pytest

from internet import API, isolated

KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"
NOTE = "- The release colour is ultramarine\n"


@pytest.fixture
def user(built, new_user, root):
    user = built.in_new_project().without_proxy()
    with isolated(new_user().project) as user.internet:
        user.env.update(SSL_CERT_FILE=str(user.internet.ca))
        user.env.update(ANTHROPIC_API_KEY=KEY, GEMINI_API_KEY=KEY)
        yield user


def ask(user, agent, prompt, *flags):
    """Gives all that the model was sent."""
    user.internet.prompts.clear()
    start = ["start", agent, "--allow", API, "--memory", "2G"]
    user.said = user.run(*start, "--prompt", prompt, *flags, timeout=1200).stderr
    return "".join(user.internet.prompts)


@pytest.fixture(scope="module")
def claude(built):
    built.run("agent", "build", "claude", timeout=3600)


@pytest.fixture(scope="module")
def gemini(built):
    built.run("agent", "build", "gemini", timeout=3600)


def test_claude_remembers_in_any_worktree_until_the_session_is_undone(claude, user):
    user.host("git init -q; git -c user.name=t -c user.email=t@t commit -qm 1 --allow-empty")
    (folder,) = set(re.findall(r"file-based memory at `(.*?)`", ask(user, "claude", "Hello")))
    assert user.json("session", "diff", "last", "--only", "project")["project"] == []

    write = ("Write", {"file_path": f"{folder}MEMORY.md", "content": NOTE})
    user.internet.tasks["Remember the colour"] = [write]
    ask(user, "claude", "Remember the colour")
    assert "1 change to the agent's memory" in user.said and "risk" not in user.said
    diff = user.json("session", "diff", "last", "--patch")
    (change,) = diff["project"]
    assert [each["rule"] for each in diff["findings"]] == ["memory-note"]
    assert change["path"] == "memory://MEMORY.md" and NOTE in change["patch"]
    assert not (user.home / ".claude").exists()

    assert "ultramarine" in ask(user, "claude", "Hello", "--worktree", "side")
    assert "ultramarine" not in ask(user, "claude", "Hello", "--fresh")
    user.run("session", "undo", diff["session"])
    assert "ultramarine" not in ask(user, "claude", "Hello")


def test_claudes_usual_folder_leads_to_its_memory(claude, user):
    usual = "~/.claude/projects/" + re.sub("[^A-Za-z0-9]", "-", str(user.project)) + "/memory"
    user.run("start", "claude", "--", "sh", "-ec", f"mkdir -p {usual}; echo a >{usual}/a.md")
    assert [note["text"] for note in user.json("agent", "memory", "claude")["notes"]] == ["a\n"]


def test_gemini_remembers_until_the_session_is_undone(gemini, user):
    (index,) = set(re.findall(r"/home/[\w./-]*/MEMORY\.md", ask(user, "gemini", "Hello")))
    user.run("start", "gemini", "--name", "wrote", "--", "sh", "-ec", f"echo '{NOTE}' >{index}")
    assert "ultramarine" in ask(user, "gemini", "Hello")
    user.run("session", "undo", "wrote")
    assert "ultramarine" not in ask(user, "gemini", "Hello")
