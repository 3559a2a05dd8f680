"""The real agents in their real VMs, against mock models in a namespace with no route out."""

import re

import pytest

import leaks
from harness import CHECKOUT, Session, wait_until
from internet import API, isolated
from models import DONE, TASK
from terminal import Terminal

KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"

# The key's variable and header, the words that continue a conversation, and the prompt's hint.
AGENTS = {
    "claude": ("ANTHROPIC_API_KEY", "x-api-key", ["--continue"], "bypass"),
    "codex": ("OPENAI_API_KEY", "authorization", ["codex", "resume", "--last"], "Codex"),
    "gemini": ("GEMINI_API_KEY", "x-goog-api-key", ["--resume"], "Type your message"),
}

# Codex asks for its announcements on a terminal, and no known setting stops that.
UNNEEDED = {"codex": {"raw.githubusercontent.com"}}


@pytest.fixture(scope="module", params=AGENTS)
def agent(request, built, new_user, root):
    built.run("agent", "build", request.param, timeout=3600)
    user = built.in_new_project().without_proxy()
    user.name = request.param
    user.variable, user.header, user.resume, user.hint = AGENTS[user.name]
    with isolated(new_user().project) as user.internet:
        user.env.update({"SSL_CERT_FILE": str(user.internet.ca), user.variable: KEY})
        yield user


def converse(terminal, question, prompts):
    """Keys that come before the agent listens are lost, and a quick Enter is taken for a paste."""

    def is_typed():
        terminal.type("\x15" + question)
        terminal.settle(3)
        # A slow guest draws each letter alone, between control sequences.
        return question.encode() in re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]", b"", terminal.output)

    def is_sent():
        terminal.type("\r")
        terminal.settle(10)
        return any(question in text for text in prompts)

    wait_until(is_typed, 600)
    terminal.position = len(terminal.output)
    wait_until(is_sent, 600)
    terminal.expect(DONE)


def test_it_does_a_task_with_a_key_that_it_never_has(agent):
    start = ["start", agent.name, "--allow", API, "--memory", "2G"]
    result = agent.run(*start, "--prompt", TASK, timeout=1200)
    assert DONE in result.stdout
    assert (agent.project / "book.txt").read_text() == "signed\n"
    assert "denied" not in result.stderr and "carried" not in result.stderr
    sent = {call.headers[agent.header] for call in agent.internet.calls if "/v1" in call.path}
    assert {value.split()[-1] for value in sent} == {KEY}
    assert leaks.files_holding(KEY, agent.data / "sessions", agent.data / "kept") == set()
    assert not any((agent.data / "kept" / agent.name).glob("login/*/*"))


def test_on_a_terminal_it_asks_nothing_and_continues_after_a_revert(agent):
    agent = agent.in_new_project()
    start = ["start", agent.name, "--allow", API, "--memory", "2G"]
    for words, question in ([], "Remember-teal"), (["--", *agent.resume], "Which-colour"):
        with Terminal(agent, *start, *words, rows=50, columns=120) as terminal:
            # A question that comes before the old conversation is back would begin a new one.
            terminal.expect("Remember-teal" if words else agent.hint, timeout=600)
            converse(terminal, question, agent.internet.prompts)
            terminal.settle(5)
            assert not leaks.guest_memory_holds(agent, KEY)
            assert leaks.guest_memory_holds(agent, question)
            denied = {entry["host"] for entry in agent.json("session", "stop", "last")["denied"]}
            assert denied <= UNNEEDED.get(agent.name, set())
    assert any(
        "Remember-teal" in text and "Which-colour" in text for text in agent.internet.prompts
    )
    assert "restored" in {entry["action"] for entry in Session(agent, "last").log("--type", "keep")}


def test_with_no_key_it_offers_a_sign_in_link(agent):
    agent = agent.in_new_project()
    del agent.env[agent.variable]
    with Terminal(agent, "start", agent.name, "--allow", API, rows=50, columns=120) as terminal:
        terminal.expect(f"vmctl secret set {agent.variable}")
        if agent.name == "claude":
            terminal.expect(agent.hint, timeout=600)
            terminal.settle(5)
            terminal.type("/login")

        def shows_link():
            terminal.settle(10)
            link = re.search(rb"https://[^\s]+(authorize|/auth)\?", terminal.output)
            if not link and agent.name != "gemini":
                terminal.type("\r")
            return link

        wait_until(shows_link, 600)
        if agent.name == "codex":
            assert agent.host("curl -s -w '%{http_code}' -o /dev/null localhost:1455/x") == "404"
        agent.run("session", "stop", "last")


def test_the_custom_agent_example_works(built, new_user, root):
    user = built.in_new_project().without_proxy()
    user.define((CHECKOUT / "examples/custom-agent.yaml").read_text(), "asker")
    with isolated(new_user().project) as internet:
        user.env.update(SSL_CERT_FILE=str(internet.ca), EXAMPLE_API_KEY=KEY)
        for question in "one", "two":
            user.run("start", "asker", "--allow", API, "--prompt", question, timeout=1200)
        assert internet.calls[-1].body == b"one\ntwo\n"
        assert internet.calls[-1].headers["Authorization"] == f"Bearer {KEY}"

        # A model may think for longer than libsoup waits by default.
        slow = "curl -sS https://api.test/slow"
        assert user.sh(slow, "--secret", "EXAMPLE_API_KEY@api.test", "--allow", API) == "at last\n"
    user.run("agent", "rm", "asker")
