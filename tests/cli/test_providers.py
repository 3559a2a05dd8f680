"""Secrets that name a provider, with real clients and no VM."""

import pytest

from models import COPILOT

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
TOKEN = "gho_madeUp0123456789madeUp0123456789abcd"
BEYOND = "api.github.com/user/repos", "api.github.com/gists", f"{COPILOT}/mcp/readonly"
BEYOND += f"{COPILOT}/agents/swe/v1/jobs", "api.github.com/copilot_internal/v2/token"


def status(guest, url, *flags, key="$COPILOT_GITHUB_TOKEN"):
    curl = f'curl -s -o /dev/null -w "%{{http_code}}" -H "Authorization: Bearer {key}"'
    return int(guest.sh(f"{curl} {' '.join(flags)} https://{url} || true"))


def given(calls, key):
    return [call.host + call.path for call in calls if key in str(call.headers)]


def test_only_a_provider_with_a_key_can_be_reached(wire, calls):
    guest = wire("secret=@openrouter", "secret=@anthropic", "secret=@openai", OPENAI_API_KEY=KEY)
    assert KEY not in guest.env["OPENAI_API_KEY"] and "ANTHROPIC_API_KEY" not in guest.env
    assert status(guest, "api.openai.com/a", key="$OPENAI_API_KEY") == 200
    assert status(guest, "api.openai.com/b", key="sk-of-somebody-else-0123456789") == 403
    for host in "api.anthropic.com", "openrouter.ai":
        assert status(guest, f"{host}/api/v1/models", key="$OPENAI_API_KEY") == 0
    assert len(calls) == 1 and given(calls, KEY) == ["api.openai.com/a"]


def test_openrouters_key_makes_no_other_key(wire, calls):
    guest = wire("secret=@openrouter", OPENROUTER_API_KEY=KEY)
    for path in "chat/completions", "messages", "auth/keys/code", "keys":
        status(guest, f"openrouter.ai/api/v1/{path}", "-d {}", key="$OPENROUTER_API_KEY")
    assert [each.split("/v1/")[1] for each in given(calls, KEY)] == ["chat/completions", "messages"]


@pytest.mark.parametrize("option", ["allow=api.test", "own-keys-only=true"])
def test_copilots_token_gets_its_models_and_nothing_else(wire, calls, option):
    guest = wire("secret=@copilot", option, COPILOT_GITHUB_TOKEN=TOKEN)
    assert guest.env["COPILOT_GITHUB_TOKEN"].startswith("github_pat_vmctl")
    assert status(guest, "api.github.com/copilot_internal/user") == 200
    assert status(guest, f"{COPILOT}/models", "-H 'Copilot-Session-Token: a-choice'") == 200
    assert status(guest, "api.github.com/repos/github/copilot-cli/releases?per_page=9") == 404
    assert not any(each.get("refused") for each in guest.log("http"))
    assert {status(guest, url) for url in BEYOND} == {403}
    assert status(guest, f"{COPILOT}/models", key=TOKEN[::-1]) == 403
    assert len(calls) == len(given(calls, TOKEN)) == 2


def test_allowing_github_does_not_widen_copilots_token(wire, calls):
    guest = wire("secret=@copilot", "allow=@github", f"allow={COPILOT}", COPILOT_GITHUB_TOKEN=TOKEN)
    for url in *BEYOND, "api.github.com/copilot_internal/user/../../user/repos":
        status(guest, url, "--path-as-is")
    status(guest, "api.github.com/copilot_internal/user", "-H 'X-Original-URL: /gists'")
    assert len(calls) == len(BEYOND) + 2 and given(calls, TOKEN) == []
    assert "models need" in guest.log("http")[0]["notice"]


def test_it_works_beside_rules_and_another_token_for_github(wire, calls):
    keys = {"COPILOT_GITHUB_TOKEN": TOKEN, "GH_TOKEN": KEY}
    guest = wire("secret=@copilot", "secret=GH_TOKEN@api.github.com", **keys)
    assert status(guest, "api.github.com/gists", key="$GH_TOKEN") == 200
    assert given(calls, KEY) == ["api.github.com/gists"]
    guest = wire("secret=@copilot", "allow=GET api.github.com/repos/acme/**", **keys)
    assert status(guest, "api.github.com/copilot_internal/user") == 200


def test_naming_a_host_for_the_key_lifts_the_limit_there(wire, calls):
    secrets = "secret=@copilot", f"secret=COPILOT_GITHUB_TOKEN@{COPILOT}"
    guest = wire(*secrets, "allow=@github", COPILOT_GITHUB_TOKEN=TOKEN)
    for url in f"{COPILOT}/mcp", "api.github.com/gists":
        status(guest, url)
    assert given(calls, TOKEN) == [f"{COPILOT}/mcp"]


def test_an_unknown_provider_gets_the_list(fresh):
    said = fresh.run("start", "--secret", f"@{KEY}", status=125).stderr
    assert "@openrouter" in said and KEY not in said
