"""What the definitions of the built-in agents come to, with no VM."""

import shlex

import pytest

from direct import Direct, refused


def values(user, agent, key):
    return [each["value"] for each in user.json("start", agent, "--dry-run")[key]]


def test_an_heir_gets_the_registry_but_installs_nothing_again(fresh):
    fresh.define("npm: [prettier@3]", "first")
    fresh.define("extends: first", "heir")
    assert values(fresh, "first", "npm") == ["prettier@3"]
    assert values(fresh, "heir", "npm") == []
    assert values(fresh, "heir", "build-allow") == ["@npm"]
    assert values(fresh, "heir", "allow") == []


def test_a_package_is_only_a_name(fresh):
    fresh.write(".vmctl.yaml", "npm: ['a; b']")
    assert "is not an npm package" in fresh.run("start", "--dry-run", status=125).stderr


@pytest.mark.parametrize("agent", ["opencode", "pi"])
def test_a_providers_host_opens_with_its_key(fresh, agent):
    for host in "api.anthropic.com", "api.groq.com", "opencode.ai":
        fresh.run("policy", "check", agent, host, status=1)
    fresh.run("secret", "set", "GROQ_API_KEY", data=b"made-up")
    fresh.run("policy", "check", agent, "api.groq.com")
    fresh.run("policy", "check", agent, "api.anthropic.com", status=1)
    fresh.run("policy", "check", agent, "api.anthropic.com", env={"ANTHROPIC_API_KEY": "made-up"})


@pytest.mark.parametrize("flags", [[], ["--profile", "strict"]])
def test_copilot_reaches_no_repository(fresh, flags):
    fresh.env["COPILOT_GITHUB_TOKEN"] = "gho_madeUp"
    check = "policy", "check", "copilot", *flags
    fresh.run(*check, "POST api.business.githubcopilot.com/chat/completions")
    for request in "GET api.github.com/repos/a/b", "POST api.githubcopilot.com/mcp", "github.com":
        fresh.run(*check, request, status=1)


@pytest.mark.parametrize("agent", ["opencode", "copilot", "pi"])
def test_none_offers_a_sign_in_that_would_leave_tokens_in_the_vm(fresh, agent):
    assert "vmctl secret set" in fresh.finish(fresh.spawn("agent", "login", agent)).stderr


def test_a_providers_key_among_the_variables_is_not_shown(fresh):
    shown = fresh.run("start", "pi", "--dry-run", "--env", "XAI_API_KEY=made-up").stdout
    assert "XAI_API_KEY" in shown and "made-up" not in shown


@pytest.mark.parametrize("agent", ["opencode", "pi"])
@pytest.mark.parametrize("task", ['- say "a b"', "@x", "--help"])
def test_a_task_arrives_as_it_was_typed(fresh, agent, task):
    plan = fresh.json("start", agent, "--dry-run", f"--prompt={task}", "--", "--model", "m")
    fake = fresh.write(f"bin/{agent}", '#!/bin/sh\nprintf "%s|" "$@"; cat')
    fake.chmod(0o755)
    said = fresh.host(f"echo piped | PATH=$PWD/bin:$PATH {shlex.join(plan['command']['value'])}")
    expected = {"pi": f"--print|--model|m| {task}|", "opencode": f"run|--auto|--model|m|{task}\n"}
    assert said == expected[agent] + "piped\n"


def test_what_they_obey_is_held_and_their_tokens_are_hidden(fresh):
    user = Direct(fresh)
    obeyed = ".pi/extensions/a.ts", ".pi/settings.json", ".opencode/plugins/a.js", "opencode.json"
    obeyed += "tui.json", ".github/agents/a.md", ".github/hooks/a.json", ".github/lsp.json"
    obeyed += ".github/copilot/settings.json", ".github/extensions/a/extension.mjs"
    tokens = ".pi/agent/auth.json", ".copilot/config.json", ".local/share/opencode/auth.json"
    for name in tokens:
        user.write(f"home/{name}", "{}")
    user.guest(
        "".join(f"mkdir -p $(dirname {name}); echo x >{name}\n" for name in obeyed)
        + refused(*(f"cat home/{name}" for name in tokens))
    )
    changes = user.changes()
    assert all(changes[name].get("held") and not (user.project / name).exists() for name in obeyed)
