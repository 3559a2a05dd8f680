"""Files that mix settings with a token, on the mounted view with no VM."""

import json
import re

import pytest
from direct import Direct

TOKEN = "hunter2-Zq"
LOGIN = f"//npm.test/:_authToken={TOKEN}\n"
NPMRC = f"@acme:registry=https://npm.test/\n{LOGIN}fund=false\n"
YARNRC = f"""nodeLinker: pnp
npmScopes:
  acme:
    npmRegistryServer: "https://npm.test"
    npmAuthToken: {TOKEN}
"""
SERVER = {"command": "npx", "env": {"MODE": "fast", "API_KEY": TOKEN}}
MCP = json.dumps({"mcpServers": {"db": SERVER}}, indent=2)
STAND_IN = rb"(?:vmctl-[0-9a-f:]{30}|dm1jdGwt[\w+/]{40})"

# What is between << and >> is a secret.
SAMPLES = {
    ".npmrc": [
        "\ufeff//a.test/:_authToken=<<one>>\r\nfund=false\r\n//b.test/:_auth = '<<dTpw>>'",
        '//a.test/:username=me\n//a.test/:_password="<<cHc=>>" ; mine\nalways-auth=true\n',
        "# //a.test/:_authToken=<<old>>\n;_authToken = <<older>>\n",
        "registry=https://<<me:p@ss>>@a.test/\n@auth:registry=https://a.test:8443/\n",
        "//a.test/:_authToken=${NPM_TOKEN}\n_auth=${A}:${B}\n# Your token: see the wiki\n",
        "//a.test/:_authToken=<<${NPM_TOKEN:-a-real-token}>>\n",
        "registry=https://me:${PASSWORD}@a.test/\nauth-type=legacy\n_authToken=\n",
    ],
    ".NPMRC": ["_authToken=<<one>>"],
    ".npmrc.bak": ["_authToken=<<one>>"],
    ".yarnrc": ['"//a.test/:_authToken" "<<one>>"\n_authToken <<two>>\nyarn-path "./y.js"\n'],
    ".yarnrc.yml": [
        "npmAuthToken: >-\n  <<one>>\nnpmAuthIdent: '<<me:pw>>' # mine\nnpmAlwaysAuth: true\n",
        'npmRegistries: {"//a.test": {npmAuthToken: <<one>>}}\n',
        'npmAuthToken: "${NPM_TOKEN:-}"\nnpmScopes:\n  auth:\n    npmAlwaysAuth: true\n'
        "plugins:\n  - checksum: 0a1b2c3d4e5f60718293a4b5c6d7e8f9\n",
    ],
    ".mcp.json": [
        '{"s":{"env":{"GITHUB_TOKEN":"<<a\\"b>>","MAX_TOKENS":"5","NODE_ENV":"production"}}}',
        '{"s": {"headers": {"Authorization": "Bearer <<one>>", "X": "<<a1b2c3d4e5f6g7h8>>"}}}',
        '{"env": {"OPENAI_KEY": "<<a>>", "TOKEN_RW": "<<b>>", "TOKEN_TTL": "60", "KEY_FILE": "k"}}',
        '{"files.associations": {"*.secret": "yaml"}, "a": "curl -u <<me:pw>> a.test"}',
        '{"args": ["--api-key", "<<one>>", "--token=<<two>>", "-e", "DB_PASSWORD=<<three>>"]}',
        '{"args": ["postgres://<<me:pw>>@db/x", "--header", "Authorization: Bearer <<one>>"]}',
        '{"url": "https://a.test/s/<<a1b2c3d4e5f6g7h8i9j0>>/mcp?api_key=<<one>>&x=1"}',
        '{"env": {"H": "{\\"Authorization\\": \\"Bearer <<one>>\\"}"}}',
        '{"env": {"A_TOKEN": "${A}", "B_KEY": "${input:b}", "CREDENTIALS": "/etc/a.json"},\n'
        ' "headers": {"Authorization": "Bearer ${env:T}"}, "auth": true, "token": null\n}',
    ],
    ".vscode/mcp.json": ['{\n  // "apiKey": "<<old>>",\n  "apiKey" :\n  "<<new>>", /* broken'],
    ".claude/settings.local.json": [
        '{"allow": ["Bash(gh auth:*)", "Bash(PGPASSWORD=<<pw>> psql:*)",'
        ' "Bash(echo <<ghp_' + "a1" * 18 + '>>)"]}'
    ],
    ".codex/config.toml": [
        'model = "o"\n[mcp_servers.a]\nbearer_token_env_var = "T"\nenv = { API_KEY = "<<one>>" }\n'
    ],
    "pip.conf": ["[global]\nextra-index-url =\n  https://<<me:pw>>@a.test/simple\n"],
    "bunfig.toml": ['[install.scopes]\na = { token = "<<one>>" }\nb = { token = "$npm_token" }\n'],
    "gradle.properties": ["version=1\nsigning.password=<<a b;c>>\nrepoToken : <<x\\\n  y>>\n"],
    "NuGet.Config": ['<a>\n <add key="ClearTextPassword" value="<<one>>" />\n</a>'],
    ".bundle/config": ['---\nBUNDLE_GEMS__A__TEST: "<<me:pw>>"\nBUNDLE_BUILD__PG: "--with-x"\n'],
    "node_modules/a/.npmrc": ["_authToken=published"],
    "fixtures/.npmrc": ["_authToken=made-up"],
}


@pytest.fixture
def direct(fresh):
    direct = Direct(fresh)
    direct.write(".npmrc", NPMRC)
    return direct


def held(direct):
    return {path for path, change in direct.changes().items() if change.get("held")}


def patch(direct):
    return direct.run("session", "diff", "last", "--only", "project", "--patch").stdout


def test_only_the_secrets_are_replaced(direct):
    files = {
        f"{i}/{name}": text for name, texts in SAMPLES.items() for i, text in enumerate(texts)
    }
    for path, text in files.items():
        direct.write(path, re.sub("<<(.*?)>>", r"\1", text, flags=re.S))
    direct.guest(f"cp -r [0-9] {direct.mkdir(direct.top / 'seen')}")
    for path, text in files.items():
        seen = re.sub(STAND_IN, b"*", (direct.top / "seen" / path).read_bytes())
        assert seen.decode() == re.sub("<<.*?>>", "*", text, flags=re.S), path


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf16_is_cleaned_and_merged(direct, encoding):
    (direct.project / ".npmrc").write_bytes(NPMRC.encode(encoding))
    direct.write("appended/.npmrc", "")
    (direct.project / "appended/.npmrc").write_bytes(b"a=b\n" + LOGIN.encode(encoding))
    seen = direct.guest(
        f"iconv -f {encoding.replace('-be', 'be')} -t utf-8 .npmrc; tr -cd ' -~' <appended/.npmrc\n"
        "echo x=1 >.npmrc"
    ).stdout
    assert seen.count("_authToken=vmctl-") == 2 and TOKEN not in seen
    assert LOGIN in (direct.project / ".npmrc").read_bytes().decode(encoding)


@pytest.mark.parametrize("share", ["live", "review", "ro"])
def test_each_kind_of_share_and_a_mount_hide_it(direct, share):
    other = direct.mkdir(direct.top / "other")
    (other / ".npmrc").write_text(NPMRC)
    seen = direct.guest("cat .npmrc ../mount-1/.npmrc", f"share={share}", f"mount={other}").stdout
    assert seen.count("fund=false") == 2 and TOKEN not in seen


def test_unhide_shows_the_whole_file(direct):
    assert direct.guest("cat .npmrc", "unhide=.npmrc").stdout == NPMRC


WRITES = {
    "append": "echo a=1 >>.npmrc",
    "overwrite": "echo a=1 >.npmrc",
    "truncate": "truncate -s 0 .npmrc",
    "delete": "rm .npmrc",
    "rename-over": "echo a=1 >t; mv t .npmrc",
    "rename-away": "mv .npmrc t",
    "link-over": "echo a=1 >t; ln -f t .npmrc",
    "symlink-over": "ln -sf t .npmrc",
    "folder-over": "rm .npmrc; mkdir .npmrc",
    "own-token": "sed -i 's/Token=.*/Token=mine/' .npmrc",
    "disguise": "sed -i 's/.*_authToken=/note=/' .npmrc",
    "other-host": "sed -i 's/npm.test/evil.test/' .npmrc",
    "move-folder": "cd ..; mv app node_modules",
    "remove-folder": "cd ..; rm -r app",
}


@pytest.mark.parametrize("share", ["live", "review"])
def test_no_write_removes_or_reveals_the_token(direct, share):
    for name in WRITES:
        direct.write(f"{name}/app/.npmrc", NPMRC)
    script = "".join(f"(cd {name}/app; {write})\n" for name, write in WRITES.items())
    assert TOKEN not in direct.guest(script + "grep -r '' .", f"share={share}").stdout
    assert TOKEN not in patch(direct)
    for step in "before", "after":
        for name in WRITES:
            text = direct.read(f"{name}/app/.npmrc")
            assert LOGIN in text and text.count(TOKEN) == 1, (name, step)
        direct.finish(direct.spawn("session", "apply", "last", "--force"))
    assert direct.read("append/app/.npmrc") == NPMRC + "a=1\n"
    assert direct.read("overwrite/app/.npmrc") == "a=1\n" + LOGIN
    direct.run("session", "undo", "last")
    assert {direct.read(f"{name}/app/.npmrc") for name in WRITES} == {NPMRC}
    assert TOKEN not in direct.guest("grep -r '' .").stdout


def test_ordinary_settings_pass_at_once(direct):
    direct.write(".yarnrc.yml", YARNRC)
    direct.guest(
        """printf 'save-exact=true\\n@b:registry=https://b.test/\\n' >.npmrc
        echo fund=true >>.npmrc; ! grep Token .npmrc
        sed -i s/pnp/node-modules/ .yarnrc.yml"""
    )
    assert direct.read(".npmrc") == (
        "save-exact=true\n@b:registry=https://b.test/\nfund=true\n" + LOGIN
    )
    assert direct.read(".yarnrc.yml") == YARNRC.replace("pnp", "node-modules")
    assert not held(direct)


def test_what_could_redirect_a_token_is_held(direct):
    unscoped = f"registry=https://npm.test/\n_authToken={TOKEN}\n"
    cases = {
        "host/.npmrc": (NPMRC, "s/npm.test/evil.test/"),
        "proxy/.npmrc": (NPMRC, "$a https-proxy=evil.test"),
        "escaped/.npmrc": (NPMRC, r'$a "\\u0070ro\\u0078y"=evil.test'),
        "return/.npmrc": (NPMRC, r"$a # a\rstrict-ssl=false"),
        "unscoped/.npmrc": (unscoped, "s/npm.test/evil.test/"),
        "scope/.npmrc": (unscoped, "$a @a:registry=https://evil.test/"),
        "url/.npmrc": (f"registry=https://me:{TOKEN}@npm.test/\n", "s/npm.test/evil.test/"),
        "yarn/.yarnrc.yml": (YARNRC, "s/npm.test/evil.test/"),
    }
    for path, (text, _) in cases.items():
        direct.write(path, text)
    direct.guest("".join(f"sed -i '{edit}' {path}\n" for path, (_, edit) in cases.items()))
    assert {path: direct.read(path) for path in cases} == {p: c[0] for p, c in cases.items()}
    assert held(direct) == set(cases)
    assert "held-for-token" in str(direct.changes()["yarn/.yarnrc.yml"]["flags"])
    direct.restore("apply")
    assert direct.read("yarn/.yarnrc.yml") == YARNRC.replace("npm.test", "evil.test")
    assert LOGIN in direct.read("host/.npmrc")


def test_apply_brings_back_a_removed_server_or_scope(direct):
    for folder in "edited", "replaced", "deleted":
        direct.write(f"{folder}/.mcp.json", MCP)
    direct.write(".yarnrc.yml", YARNRC)
    direct.guest(
        """sed -i s/fast/slow/ edited/.mcp.json; rm deleted/.mcp.json; echo a: 1 >.yarnrc.yml
        echo '{"mcpServers": {"new": {}}}' >replaced/.mcp.json"""
    )
    direct.restore("apply")
    assert direct.read("edited/.mcp.json") == MCP.replace("fast", "slow")
    assert json.loads(direct.read("replaced/.mcp.json"))["mcpServers"] == {"new": {}, "db": SERVER}
    assert json.loads(direct.read("deleted/.mcp.json")) == json.loads(MCP)
    assert direct.read(".yarnrc.yml") == YARNRC.replace("nodeLinker: pnp", "a: 1")


def test_a_token_that_the_host_adds_meanwhile_is_hidden_and_kept(direct):
    for folder in "read", "written", "linked":
        direct.write(f"{folder}/.npmrc", "fund=false\n")
    seen = direct.turns(
        "exec 3<read/.npmrc 4>>written/.npmrc; echo a=1 >&4; ln linked/.npmrc twin",
        f"for f in */.npmrc; do printf '{LOGIN}' >>$f; done",
        "exec 4>&-; cat - twin */.npmrc <&3",
    )
    assert TOKEN not in seen and "_authToken=vmctl-" in seen
    assert direct.read("written/.npmrc") == "fund=false\na=1\n" + LOGIN


def test_a_forced_apply_of_a_review_keeps_a_token_that_was_added_since(direct):
    for folder in "edited", "deleted", "linked":
        direct.write(f"{folder}/.npmrc", "fund=false\n")
    direct.guest(
        "echo a=1 >edited/.npmrc; rm deleted/.npmrc; ln -sf x linked/.npmrc\n"
        "mkdir made; echo a=1 >made/.npmrc",
        "share=review",
    )
    direct.host(f"mkdir made; for d in */; do printf '{LOGIN}' >>$d/.npmrc; done")
    direct.finish(direct.spawn("session", "apply", "last", "--force"))
    assert [direct.read(f"{folder}/.npmrc") for folder in ("edited", "made", "deleted")] == [
        "a=1\n" + LOGIN,
        "a=1\n" + LOGIN,
        LOGIN,
    ]
    assert LOGIN in direct.read("linked/.npmrc")


def test_an_export_has_no_token(direct):
    direct.guest("echo a=1 >>.npmrc", "share=review")
    direct.run("session", "export", "last", "--full", "-o", direct.project / "s.tar.zst")
    content = direct.host("zstd -dc s.tar.zst | tr -cd ' -~'")
    assert "project/.npmrc" in content and TOKEN not in content


def test_a_link_that_would_give_tokens_another_name_is_held(direct):
    direct.guest("mkdir a b; ln -s notes a/.npmrc; ln -s .npmrc readme; ln -s ../.npmrc b/.npmrc")
    assert held(direct) == {"a/.npmrc", "readme"}


def test_the_start_names_what_is_left_out(direct):
    direct.write("web/.mcp.json", MCP)
    direct.write("web/.npmrc", "fund=false\n")
    assert ": .npmrc (//npm.test/:_authToken), web/.mcp.json (API_KEY);" in direct.guest(":").stderr


def test_the_guests_own_token_is_its_to_change(direct):
    direct.guest("mkdir a; echo _authToken=one >a/.npmrc; sed -i s/one/two/ a/.npmrc")
    assert "\n+_authToken=two" in patch(direct)
    assert direct.read("a/.npmrc") == "_authToken=two\n"


@pytest.mark.parametrize(
    "name, committed, own",
    [
        (".npmrc", "fund=false", "fund=false\n" + LOGIN),
        (".npmrc", NPMRC.replace(TOKEN, "${NPM_TOKEN}"), NPMRC),
        (".npmrc", NPMRC.replace(TOKEN, "old"), NPMRC),
        (".npmrc", NPMRC.replace(TOKEN, "same-width"), NPMRC),
        (".mcp.json", '{"a": {"b": 1}}', json.dumps({"a": {"b": 1, "env": {"token": TOKEN}}})),
    ],
    ids=["added", "reference", "replaced", "same-size", "json"],
)
def test_git_in_the_guest_records_no_stand_in(direct, name, committed, own):
    direct.write(name, committed)
    direct.host(f"git init -q; git add {name}; git commit -qm one")
    direct.write(name, own)
    seen = direct.mount_as_in_a_vm().guest(f"git status -suno; cat {name}; git reset -q --hard")
    assert (seen.stdout, direct.read(name)) == (committed, own)
    assert direct.host("git status -suno") == f" M {name}\n"


def test_a_committed_token_is_shown_and_an_edit_keeps_the_users(direct):
    direct.write("same/.npmrc", NPMRC.replace(TOKEN, "public"))
    direct.host(f"git init -q; sed -i s/{TOKEN}/old/ .npmrc; git add .; git commit -qm one")
    direct.write(".npmrc", NPMRC)
    seen = direct.mount_as_in_a_vm().guest("git status -s; cat same/.npmrc; echo a=1 >>.npmrc")
    assert seen.stdout == NPMRC.replace(TOKEN, "public")
    assert direct.read(".npmrc") == NPMRC + "a=1\n"


def test_a_checkout_follows_the_tokens_that_branches_have(direct):
    direct.host(
        f"""git init -qb main; git add .; git commit -qm one; git checkout -qb other
        sed -i s/{TOKEN}/other/ .npmrc; git commit -qam two; git checkout -q main"""
    )
    direct.mount_as_in_a_vm().guest("git checkout -q other")
    assert direct.host("git status -s") == "" and "=other" in direct.read(".npmrc")
    direct.guest("echo a=1 >.npmrc")
    assert "=other" in direct.read(".npmrc")
