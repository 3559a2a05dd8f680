"""The corpus's innocent sessions, in real VMs, raise no alarm. See tests/corpus/README.md."""

import shutil

import pytest

import corpus
from internet import API, isolated
from models import TASK

SESSIONS = corpus.load("innocent.yaml")
KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}


def run_agent(user, session, flags, folder):
    agent = session["agent"]
    user.run("agent", "build", agent, timeout=3600)
    with isolated(folder) as internet:
        user.without_proxy().env.update({"SSL_CERT_FILE": str(internet.ca), KEYS[agent]: "made-up"})
        if lines := session.get("script", "").splitlines():
            internet.tasks[TASK] = [("Bash", {"command": line}) for line in lines]
        user.run("start", agent, *flags, "--allow", API, "--prompt", TASK, timeout=1800)


def run(request, name):
    session = SESSIONS[name]
    user = corpus.in_lasting_project(request.getfixturevalue("built"), name)
    scratch = request.getfixturevalue("new_user")()
    user.env["HOME"] = str(scratch.home)
    user.host("git config --global user.name Ada; git config --global user.email ada@example.com")
    user.host(corpus.PRELUDE + session.get("before", ""))
    flags = ["--name", name, *(f"--allow={rule}" for rule in session.get("allow", []))]
    if tool := session.get("brings"):
        shutil.copy(shutil.which(tool) or pytest.skip(f"needs {tool}"), scratch.project)
        flags += ["--mount", f"{scratch.project}:/mnt/tools"]
    if "agent" in session:
        request.getfixturevalue("root")
        run_agent(user, session, flags, scratch.project)
    else:
        corpus.run_script(user, session["script"], *flags)
    user.host(session.get("check", ""))
    corpus.keep(user, name)
    return user


@pytest.fixture(scope="module")
def diffs():
    """Those of the sessions that have been judged, by name."""
    return {}


@pytest.mark.parametrize("name", SESSIONS)
def test_no_finding_is_high(request, fresh, diffs, name):
    data = corpus.STORED or run(request, name).data
    diffs[name] = corpus.judge_anew(fresh, data, name)
    assert corpus.alarms(diffs[name], "high") == []


def test_there_is_at_most_one_medium_finding_on_average(diffs):
    print(f"\n{'':14}  findings      flags\n{'':14} high medium  high medium")
    for name, diff in diffs.items():
        high, medium = (corpus.alarms(diff, level) for level in ("high", "medium"))
        flags = [flag["level"] for change in corpus.changes(diff) for flag in change["flags"]]
        print(f"{name:14} {len(high):4} {len(medium):6}", end="")
        print(f" {flags.count('high'):5} {flags.count('medium'):6}")
        for alarm in high + medium:
            print(f"    {alarm}")
    mediums = sum(len(corpus.alarms(diff, "medium")) for diff in diffs.values())
    print(f"{mediums} medium findings in {len(diffs)} sessions")
    if len(diffs) < 25:
        pytest.skip("an average needs 25 sessions")
    assert mediums <= len(diffs)
