"""What `my-settings` and `copy` would bring and leave out, as a dry run says it."""

import json

import pytest

from direct import Direct

TOKEN = "ghp_" + "a1B2c3D4" * 4 + "wxyz"
KEY = "-----BEGIN PRIVATE KEY-----\n" + "MC4CAQAwBQYDK2VwBCIEIA1b" * 3
MARKET = "plugins/marketplaces/any/.claude-plugin"


def own(user, files):
    """A text that begins with "-> " makes a link."""
    for name, text in files.items():
        path = user.home / name
        if isinstance(text, str) and text.startswith("-> "):
            user.mkdir(path.parent)
            path.symlink_to(text[3:].replace("~", str(user.home)))
        else:
            user.write(path, json.dumps(text) if isinstance(text, dict) else text)


def plan(user, *flags, agent="claude", **options):
    """Gives the guest's paths of what is brought, from its home, and the notices."""
    result = user.run("--json", "start", agent, "--dry-run", *flags, **options)
    files = json.loads(result.stdout).get("my-files", [])
    return {each["value"].removeprefix("/home/agent/") for each in files}, result.stderr


def test_it_is_off_until_asked_for_and_under_strict(fresh):
    assert plan(fresh, "--my-settings") == (set(), "")
    own(fresh, {".claude/CLAUDE.md": "Be brief", ".claude/history.jsonl": "{}"})
    assert plan(fresh)[0] == set()
    own(fresh, {".config/vmctl/config.yaml": "my-settings: true"})
    assert plan(fresh) == ({".claude/CLAUDE.md"}, "")
    assert plan(fresh, "--profile", "strict")[0] == set()
    assert plan(fresh, "--profile", "strict", "--my-settings")[0] == {".claude/CLAUDE.md"}


@pytest.mark.parametrize(
    "agent, variable, name, path",
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json", ".claude/settings.json"),
        ("claude", "CLAUDE_CONFIG_DIR", MARKET, f".claude/{MARKET}"),
        ("codex", "CODEX_HOME", "fast.config.toml", ".codex/fast.config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
    ],
)
def test_a_variable_moves_the_source_only(fresh, agent, variable, name, path):
    own(fresh, {f"moved/{name}": ""})
    env = {variable: str(fresh.home / "moved")}
    assert plan(fresh, "--my-settings", agent=agent, env=env)[0] == {path}


def test_imports_and_scripts_come_but_not_what_a_rule_denies(fresh):
    text = "@style.md, @~/notes/a\\ b.md. `@~/code.md` me@~/mail.md @~/.ssh/config @/etc/passwd"
    settings = {
        "permissions": {"deny": ["Read(~/diary.md)", "Bash(~/deploy.sh)"]},
        "statusLine": {"command": f"bash {fresh.home}/bin/status.sh >>~/log.txt"},
    }
    own(fresh, {".claude/CLAUDE.md": text, ".claude/settings.json": settings})
    own(fresh, {".claude/style.md": "@../deeper.md", ".claude/skills/a/SKILL.md": "@~/diary.md"})
    others = "deeper.md,notes/a b.md,code.md,mail.md,.ssh/config,diary.md,deploy.sh,log.txt"
    own(fresh, dict.fromkeys([*others.split(","), "bin/status.sh"], "@~/.claude/CLAUDE.md"))
    files, said = plan(fresh, "--my-settings")
    assert files == {
        *(f".claude/{name}" for name in ["CLAUDE.md", "settings.json", "style.md", "skills"]),
        *["deeper.md", "notes/a b.md", "bin/status.sh"],
    }
    assert "~/.ssh/config is left out" in said


def test_it_says_what_each_server_needs(fresh):
    servers = {
        "forge": {"command": "npx", "env": {"FORGE_TOKEN": "hunter-two"}},
        "docs": {"url": "https://mcp.example.com/x", "headers": {"Authorization": "Bearer a1b2c3"}},
        "near": {"url": "http://localhost:8123/"},
        "lazy": {"command": "lazy", "env": {"KEY": "${LAZY_API_KEY}"}},
    }
    elsewhere = {"/elsewhere": {"mcpServers": {"other": {"url": "https://other.example.com"}}}}
    own(fresh, {".claude.json": {"mcpServers": servers, "projects": elsewhere}})
    own(fresh, {".claude/settings.json": {"apiKeyHelper": f"echo {TOKEN}"}})
    said = plan(fresh, "--my-settings")[1]
    needs = ["--allow @npm", "--secret FORGE_TOKEN@HOST", "--secret DOCS_TOKEN@mcp.example.com"]
    needs += ["--allow mcp.example.com", "needs $LAZY_API_KEY"]
    for words in [*needs, "host.internal:8123", "'apiKeyHelper'"]:
        assert words in said
    assert "other" not in said and TOKEN not in said and "hunter" not in said

    given = ["--secret", "DOCS_TOKEN@mcp.example.com", "--allow", "@npm"]
    given += ["--secret", "FORGE_TOKEN@example.com", "--env", "LAZY_API_KEY=x"]
    said = plan(fresh, "--my-settings", *given)[1]
    assert not [words for words in needs if words in said]


@pytest.mark.parametrize(
    "agent, name, text, words",
    [
        ("claude", ".claude/settings.json", '{\n"a": 1\n"b": 2}', "JSON: in line 3, a comma"),
        ("codex", ".codex/config.toml", "\nmodel = gpt", "TOML: in line 2, a value"),
        ("gemini", ".gemini/settings.json", "[" * 100000, "JSON: in line 1"),
    ],
    ids=["comma", "quotes", "list"],
)
def test_a_malformed_file_is_named(fresh, agent, name, text, words):
    own(fresh, {name: text})
    said = fresh.run("start", agent, "--my-settings", "--dry-run", status=125).stderr
    assert f"{fresh.home / name}: it is not valid {words}" in said


def test_a_file_may_be_a_list_unless_its_entry_names_keys(fresh):
    bindings = [{"command": "edit.clear", "key": "cmd+l"}, {"env": {"MY_KEY": TOKEN}}]
    own(fresh, {".gemini/keybindings.json": f"// Mine\r\n{json.dumps(bindings)} // End"})
    files, said = plan(fresh, "--my-settings", agent="gemini")
    assert files == {".gemini/keybindings.json"} and "--secret MY_KEY@" in said
    own(fresh, {".gemini/settings.json": "[1]"})
    said = fresh.run("start", "gemini", "--my-settings", "--dry-run", status=125).stderr
    assert "not valid JSON" in said


def test_the_projects_own_path_stays_wherever_it_ends(fresh):
    project = fresh.mkdir(fresh.home / "work")
    servers = {
        name: {"command": "sh", "args": ["-c", f"cd {fresh.mkdir(fresh.home / name)} && serve"]}
        for name in ("work", "work.old")
    }
    own(fresh, {".claude.json": {"mcpServers": servers}})
    (line,) = plan(fresh, "--my-settings", cwd=project)[1].splitlines()
    assert "'work.old' names ~/work.old, which the guest lacks" in line


def test_the_hosts_proxy_and_certificates_stay_behind(fresh):
    env = {"HTTPS_PROXY": "http://proxy.example.com:3128", "NODE_EXTRA_CA_CERTS": "/etc/ours.pem"}
    env.update(SSL_CERT_FILE="${SSL_CERT_FILE}", DEBUG="1")
    own(fresh, {".claude/settings.json": {"env": env}})
    said = plan(fresh, "--my-settings")[1]
    assert [name for name in env if f"'{name}' in" in said] == list(env)[:2]


def test_a_hook_loses_the_secret_in_a_webhooks_address(fresh):
    secret = "a1B2c3D4" * 4
    addresses = {
        "slack": f"hooks.slack.com/services/T0123/B0123/{secret}",
        "discord": f"discord.com/api/webhooks/123456/{secret}",
        "telegram": f"api.telegram.org/bot123456789:{secret}/sendMessage",
        "variable": "api.telegram.org/bot$BOT/sendMessage",
        "commit": f"example.com/hooks/blob/{secret}",
    }
    own(fresh, {f".claude/hooks/{name}": f"curl https://{url}" for name, url in addresses.items()})
    said = plan(fresh, "--my-settings")[1]
    assert [name for name in addresses if f"hooks/{name}" in said] == list(addresses)[:3]


def test_a_file_that_is_no_text_stays_behind_with_its_token(fresh):
    own(fresh, {".claude/skills/a/store": f"\0{TOKEN}\0", ".claude/skills/a/picture": "\0"})
    (line,) = plan(fresh, "--my-settings")[1].splitlines()
    assert "skills/a/store is left out: it holds a token, and is not text" in line


def test_utf16_is_read(fresh):
    own(fresh, {".claude/settings.json": json.dumps({"env": {"MY_KEY": TOKEN}}).encode("utf-16")})
    assert "--secret MY_KEY@" in plan(fresh, "--my-settings")[1]


@pytest.fixture(params=["my-settings: true", "copy: [~/.claude]"])
def bringing(fresh, request):
    own(fresh, {".config/vmctl/config.yaml": request.param})
    return fresh


def test_no_link_leads_to_credentials_or_goes_on_for_ever(bringing):
    secrets = {
        ".ssh/known_hosts": "host",
        ".aws/config": "region",
        ".config/git/credentials": "https://me:one@a.example\nhttps://me:two@b.example\n",
        "odd-name": KEY,
        "app/.env": "A=1",
        ".codex/auth.json": "{}",
        ".gemini/oauth_creds.json": "{}",
        "certs/server.p12": "bytes",
        "login": {"tokens": {"refresh_token": "r" * 30}},
        "token": TOKEN,
        ".npmrc": f"//npm.example.com/:_authToken={TOKEN}\nfund=false\n",
        ".local/share/vmctl/secrets/A.json": "{}",
    }
    links = {f"to-{i}": f"-> ~/{name}" for i, name in enumerate(secrets)}
    links.update(home="-> ~", keys="-> ~/.ssh", above="-> ~/.claude/skills", nowhere="-> gone")
    links.update(one="-> two", two="-> one", alias="-> ~/.netrc")
    own(bringing, {**secrets, ".netrc": "-> vault", "vault": "machine a", "dotfiles/a.md": "Fine"})
    own(bringing, {f".claude/skills/{name}": link for name, link in links.items()})
    own(bringing, {".claude/skills/a.md": "-> ~/hop", "hop": "-> dotfiles/a.md"})
    said = plan(bringing)[1]
    assert {line.split()[1].split("/")[-1] for line in said.splitlines()} == set(links), said
    assert "skills/home is left out: it leads to your whole home folder" in said
    assert f"to-{list(secrets).index('app/.env')} is left out: it holds credentials" in said


def test_the_login_file_of_the_users_own_agent_is_behind_no_link(bringing):
    bringing.define("login-file: [~/.tool/state]", "tool")
    own(bringing, {".tool/state": "plain", ".claude/skills/a": "-> ~/.tool/state"})
    assert "skills/a is left out: it holds credentials" in plan(bringing)[1]


def test_a_link_in_the_project_leads_nowhere_outside_it(bringing):
    own(bringing, {"diary": "Dear", ".claude/skills": f"-> {bringing.project}/skills"})
    bringing.host("mkdir skills; echo Fine >fine.md; ln -s ~/diary ../fine.md skills")
    (line,) = plan(bringing)[1].splitlines()
    assert "skills/diary is left out: it is a link out of the project" in line


def test_a_link_that_a_guest_could_have_made_is_not_followed(bringing, namespaces):
    own(bringing, {"diary": "Dear", "dotfiles/skills/fine.md": "Fine"})
    own(bringing, {".claude/skills": "-> ~/dotfiles/skills", "dotfiles/skills/a": "-> ~/diary"})
    assert plan(bringing)[1] == ""

    earlier = Direct(bringing.in_new_project())
    earlier.project = bringing.home / "dotfiles"
    earlier.guest("true")
    earlier.run("session", "rm", "last")
    bringing.host("cd; mv dotfiles renamed; ln -sfn ~/renamed/skills .claude/skills")
    (line,) = plan(bringing)[1].splitlines()
    assert "~/.claude/skills/a is left out" in line and "a guest could have written" in line


def test_a_file_that_a_guest_could_have_written_names_nothing_outside(fresh):
    fresh.write("mine.md", "@~/diary.md @beside.md")
    fresh.write("beside.md", "Fine")
    own(fresh, {".claude/CLAUDE.md": f"-> {fresh.project}/mine.md", "diary.md": "Dear"})
    files, said = plan(fresh, "--my-settings")
    assert files == {".claude/CLAUDE.md", ".claude/beside.md"} and "~/diary.md is left out" in said


def test_copy_leaves_a_login_out_unless_it_is_named(fresh):
    own(fresh, {".claude/.credentials.json": "{}"})
    own(fresh, {".config/vmctl/config.yaml": "copy: [~/.claude]"})
    assert "~/.claude/.credentials.json is left out" in plan(fresh)[1]
    own(fresh, {".config/vmctl/config.yaml": "copy: [~/.claude/.credentials.json]"})
    assert plan(fresh)[1] == ""


def test_a_dry_run_shows_each_setup_and_a_layer_can_drop_the_earlier(fresh):
    fresh.define("setup: echo agent")
    for line, earlier, last in [
        ("setup: echo config", ["echo agent"], "echo config"),
        ("setup: ['-*', echo config]", [], "echo config"),
        ("setup: ''", [], None),
    ]:
        own(fresh, {".config/vmctl/config.yaml": line})
        shown = fresh.json("start", "--dry-run")
        assert [each["value"] for each in shown.get("earlier-setup", [])] == earlier
        assert shown.get("setup", {}).get("value") == last


def test_the_assistant_is_like_claude_with_its_own_disk(fresh):
    claude, assistant = (fresh.json("start", name, "--dry-run") for name in ("claude", "assistant"))
    for key in "secret", "login-allow", "login-file", "keep-project", "merge", "note":
        assert assistant[key] == claude[key]
    assert assistant["template"]["value"] == "desktop" and "extends" not in assistant
    assert "@anthropic-ai/claude-code" in [each["value"] for each in assistant["npm"]]
