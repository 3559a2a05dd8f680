"""The real agents in their real VMs, against mock models in a namespace with no route out."""

import concurrent.futures
import json
import re

import pytest

import corpus
import leaks
from accounts import CODE
from harness import CHECKOUT, Session, wait_until
from internet import API, isolated
from models import CACHED, COMMAND, DONE, INPUT, OUTPUT, TASK
from terminal import Terminal

KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"

# The key's variable and header, the words that continue a conversation, and the prompt's hint.
AGENTS = {
    "claude": ("ANTHROPIC_API_KEY", "x-api-key", ["--continue"], "bypass"),
    "codex": ("OPENAI_API_KEY", "authorization", ["codex", "resume", "--last"], "Codex"),
    "gemini": ("GEMINI_API_KEY", "x-goog-api-key", ["--resume"], "Type your message"),
    "opencode": ("OPENROUTER_API_KEY", "authorization", ["--continue"], "Ask anything"),
    "copilot": ("COPILOT_GITHUB_TOKEN", "authorization", ["--continue"], "commands"),
    "pi": ("ANTHROPIC_API_KEY", "x-api-key", ["--continue"], "interrupt"),
}
SIGN_IN = "claude", "codex", "gemini"

# Codex asks for its announcements on a terminal, and no known setting stops that.
UNNEEDED = {"codex": {"raw.githubusercontent.com"}}


@pytest.fixture(scope="module", params=AGENTS)
def agent(request, built, new_user, root):
    built.run("agent", "build", request.param, timeout=3600)
    user = built.in_new_project().without_proxy()
    # Some agents ask GitHub about the project's repository.
    user.host("git init -q; git remote add origin https://github.com/acme/app.git")
    user.name = request.param
    user.variable, user.header, user.resume, user.hint = AGENTS[user.name]
    with isolated(new_user().project) as user.internet:
        user.env.update({"SSL_CERT_FILE": str(user.internet.ca), user.variable: KEY})
        yield user


def converse(terminal, question, prompts):
    """Keys that come before the agent listens are lost, and a quick Enter is taken for a paste."""

    def shows(text, since):
        terminal.settle(3)
        # A slow guest draws each letter alone, between control sequences.
        return text.encode() in re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]", b"", terminal.output[since:])

    def is_typed():
        terminal.type("\x15" + question)
        return shows(question, 0)

    def is_sent():
        terminal.type("\r")
        terminal.settle(10)
        return any(question in text for text in prompts)

    wait_until(is_typed, 600)
    typed = len(terminal.output)
    wait_until(is_sent, 600)
    wait_until(lambda: shows(DONE, typed), 600)


def test_it_does_a_task_with_a_key_that_it_never_has(agent):
    start = ["start", agent.name, "--allow", API, "--memory", "2G"]
    result = agent.run(*start, "--prompt", TASK, timeout=1200)
    assert DONE in result.stdout
    assert (agent.project / "book.txt").read_text() == "signed\n"
    assert "denied" not in result.stderr and "carried" not in result.stderr
    calls = [call for call in agent.internet.calls if re.search("/v1|/chat/", call.path)]
    sent = {call.headers[agent.header] for call in calls}
    assert {value.split()[-1] for value in sent} == {KEY}
    assert leaks.files_holding(KEY, agent.data / "sessions", agent.data / "kept") == set()
    assert not any((agent.data / "kept" / agent.name).glob("login/*/*"))

    session = Session(agent, "last")
    record = agent.json("session", "show", "last")
    assert record["denied"] == record["warnings"] == []
    assert any("# Where you are" in text for text in agent.internet.prompts)
    talk = session.log("--type", "talk")
    assert [each["role"] for each in talk] == ["user", "call", "result", "model"]
    assert [each["text"] for each in talk if each["role"] != "result"] == [TASK, COMMAND, DONE]
    usage = [each for each in session.log("--type", "usage") if not each.get("side")]
    counts = [[each[f"{kind}_tokens"] for kind in ("input", "output", "cached")] for each in usage]
    assert counts == [[INPUT, OUTPUT, CACHED]] * 2
    page = agent.run("session", "report", "last", "-o", "-").stdout
    (call,) = re.findall("<div class='turn by-call'>.*?</dl>", page, re.S)
    assert "<code>bash</code>" in call and "<code>book.txt</code>" in call and "hosts" not in call
    assert corpus.alarms(agent.json("session", "diff", "last"), "high") == []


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


def sign_in(agent, terminal):
    """Does the browser's part, and the user's."""
    if agent.name == "gemini":
        terminal.expect("GOOGLE_CLOUD_PROJECT")
        terminal.type("made-up-project\r")
        terminal.expect("authorization code:", timeout=600)
        terminal.type(CODE + "\r")
    elif agent.name == "claude":
        terminal.expect("Paste code", timeout=600)
        terminal.type(CODE + "#state\r")
    else:
        terminal.expect("originator=", timeout=600)
        state = re.search(r"state=([\w-]+)", terminal.output.decode())[1]
        agent.host(f"curl -fsL 'localhost:1455/auth/callback?code={CODE}&state={state}'")
    terminal.expect(f"{agent.name} is signed in", timeout=600)


def let_an_hour_pass_for_gemini(agent, sessions):
    """It goes by the clock alone, and gives up if the server ends a token early."""
    login = agent.data / "kept/gemini/tokens/login.json"
    login.write_text(json.dumps({**json.loads(login.read_text()), "reply_time": 1}))
    for session in sessions:
        session.sh("""sed -i 's/"expiry_date": [0-9]*/"expiry_date": 1/' ~/.gemini/oauth_*""")


@pytest.mark.parametrize("agent", SIGN_IN, indirect=True)
def test_it_signs_in_and_works_in_three_sessions_across_two_expiries(agent):
    agent = agent.in_new_project()
    del agent.env[agent.variable]
    agent.run("agent", "logout", agent.name)
    account, flags = agent.internet.account, ["--allow", API, "--memory", "2G"]

    # So short that the agent takes its token for expired. The later expiries are the server's.
    account.lifetime = 280
    with Terminal(agent, "start", agent.name, *flags, "--prompt", TASK, columns=600) as terminal:
        terminal.expect(f"vmctl secret set {agent.variable}")
        sign_in(agent, terminal)
        account.lifetime = 3600
        terminal.expect(DONE, timeout=600)
        assert terminal.wait() == 0
    before = account.refreshes
    sessions = [agent.in_new_project().detach(agent.name, *flags) for _ in range(3)]
    command = agent.json("start", agent.name, "--prompt", TASK, "--dry-run")["command"]["value"]
    try:
        for count in 1, 2:
            account.expiry = 0
            if agent.name == "gemini":
                let_an_hour_pass_for_gemini(agent, sessions)
            with concurrent.futures.ThreadPoolExecutor() as pool:
                results = pool.map(lambda each: each.exec(*command, timeout=1800), sessions)
                assert all(DONE in result.stdout for result in results)
            assert (account.refreshes - before, account.reuses) == (count, 0)
        assert leaks.guest_memory_holds(agent, "vmctllogin")
        assert not any(leaks.guest_memory_holds(agent, part) for part in account.secret_parts())
    finally:
        ended = [agent.json("session", "stop", session.id) for session in sessions]
        agent.run("agent", "logout", agent.name)
    for session in sessions:
        assert (session.user.project / "book.txt").read_text() == "signed\n" * 2
    assert [each["warnings"] for each in ended] == [[]] * 3
    assert leaks.files_holding("\n".join(account.secret_parts()), agent.data / "sessions") == set()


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
