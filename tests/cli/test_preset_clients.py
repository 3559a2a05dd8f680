"""Real clients download under a preset, and their uploads reach no server."""

import hashlib
import json
import subprocess

import pytest

import forge
from registries import basic, refusals, stock_npm, stock_wheel, uploads

TOKEN = "made-up-7c1e5b9d3f2a48608e4c"
NPM = "npm.test/repo"
PROJECT = """echo '{"name": "mine", "version": "1.0.0"}' >package.json"""
PUBLISH = f"npm publish --//{NPM}/:_authToken=the-guests-own"
COMMIT = "git -c user.name=a -c user.email=a@a.test commit -q"


@pytest.fixture(autouse=True)
def clean_servers(servers):
    for each in servers.calls, servers.stock, servers.logins:
        each.clear()


def test_npm_installs_and_audits_but_publishes_only_to_a_named_host(wire, servers):
    stock_npm(servers, NPM, "left")
    guest = wire("allow=@npm", npm_config_registry=f"https://{NPM}/")
    guest.sh(f"{PROJECT}; npm install --no-audit left")
    assert guest.sh("node -p 'require(\"left\")'") == "private\n"
    assert "Made-up hole" in guest.sh("npm audit", status=1)
    assert "403" in guest.run("sh", "-c", PUBLISH, status=1).stderr
    assert uploads(servers) == [f"POST {NPM}/-/npm/v1/security/advisories/bulk"]
    assert refusals(guest) == [f"PUT {NPM}/mine"]

    guest.amend("allow npm.test")
    guest.sh(PUBLISH)
    assert uploads(servers)[1:] == [f"PUT {NPM}/mine"]


def test_a_mirrors_login_serves_its_audit_and_no_other_post(fresh, wire, servers):
    stock_npm(servers, NPM, "left")
    servers.logins["npm.test"] = f"Bearer {TOKEN}"
    fresh.write(fresh.home / ".npmrc", f"registry=https://{NPM}/\n//{NPM}/:_authToken={TOKEN}\n")
    guest = wire("allow=@npm", "allow=npm.test")
    assert "1 high severity" in guest.sh(f"{PROJECT}; npm install left")
    servers.calls.clear()
    guest.sh("npm publish", status=1)
    guest.sh(
        """curl -s -d x -H "Authorization: Bearer $(sed -n 's/.*_authToken=//p' /etc/npmrc)" \
            https://npm.test/api/copy/repo/-/npm/v1/security/audits"""
    )
    posts = [call for call in servers.calls if call.method != "GET"]
    assert len(posts) == 2 and not any(TOKEN in str(call.headers) for call in posts)


def test_pip_gets_its_files_when_the_public_index_is_named(fresh, wire, servers):
    stock_wheel(servers, "pypi.org/simple", "files.pythonhosted.org")
    fresh.write(fresh.home / ".config/pip/pip.conf", "[global]\nindex-url=https://pypi.org/simple")
    guest = wire("allow=@pip")
    pip = "python3 $(echo /usr/share/python-wheels/pip-*.whl)/pip --disable-pip-version-check"
    assert guest.sh(f"{pip} install -q --target . hello; python3 -m hello") == "hello\n"


def test_pip_uses_a_mirror_with_its_login(wire, servers):
    stock_wheel(servers, "index.test/simple", "index.test")
    servers.logins["index.test"] = basic(f"me:{TOKEN}")
    guest = wire("allow=@pip", PIP_INDEX_URL=f"https://me:{TOKEN}@index.test/simple")
    pip = "python3 $(echo /usr/share/python-wheels/pip-*.whl)/pip --disable-pip-version-check"
    assert guest.sh(f"{pip} install -q --target . hello; python3 -m hello") == "hello\n"
    assert TOKEN not in guest.sh("cat /etc/pip.conf /etc/uv/uv.toml; env")


def make_repository(servers, owner):
    """One with a file in LFS. Gives a function that runs a script in a clone on the server."""
    work, content = servers.files / f"{owner}-work", b"a large file\n"
    digest = hashlib.sha256(content).hexdigest()
    servers.stock[f"{forge.LFS_HOST}/{digest}"] = content
    work.mkdir()
    (work / ".gitattributes").write_text("large filter=lfs\n")
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\n"
    (work / "large").write_text(f"{pointer}size {len(content)}\n")

    def run(script):
        env = dict(PATH="/usr/bin:/bin", GIT_CONFIG_NOSYSTEM="1")
        return subprocess.check_output(["sh", "-ec", script], cwd=work, env=env, text=True)

    run(f"git init -qb main; git add .; {COMMIT} -m first")
    run(f"git clone -q --bare . ../{owner}/repo.git; git remote add origin ../{owner}/repo.git")
    return run


@pytest.mark.parametrize("owner", ["open", "team"])
def test_github_read_clones_and_fetches_but_cannot_push(wire, servers, owner):
    on_server = make_repository(servers, owner)
    secret = [f"secret={forge.SECRET[1]}"] * (owner == "team")
    guest = wire("allow=@github-read", *secret, GH_TOKEN=forge.TOKEN)
    guest.sh(f"git lfs install --skip-repo; git clone -q git@github.com:{owner}/repo.git")
    assert guest.sh("cat repo/large") == "a large file\n"
    on_server(f"{COMMIT} --allow-empty -m second; git push -q origin main")
    assert guest.sh("cd repo; git pull -q; git log -1 --format=%s") == "second\n"
    assert refusals(guest) == []

    guest.sh(f"cd repo; echo more >>large; {COMMIT} -am third")
    guest.sh("cd repo; ! git push origin main:new")
    guest.sh("cd repo; ! git push --no-verify origin main:new")
    guest.sh("cd repo; ! git -c lfs.locksverify=false lfs push origin main")
    place = f"POST github.com/{owner}/repo.git"
    assert f"{place}/info/lfs/objects/batch" in refusals(guest)
    assert f"GET github.com/{owner}/repo.git/info/refs" in refusals(guest)
    assert "new" not in on_server("git ls-remote origin")
    assert not any(b'"upload"' in call.body or call.method == "PUT" for call in servers.calls)

    guest.amend("allow @github")
    guest.sh("cd repo; git push --no-verify origin main:new")
    assert "new" in on_server("git ls-remote origin")


def test_git_keeps_to_ssh_where_that_is_allowed(wire):
    ask = "git ls-remote --get-url git@github.com:a/b"
    assert wire("allow=@github-read").sh(ask) == "https://github.com/a/b\n"
    assert wire("allow=@github-read", "allow=github.com:22").sh(ask) == "git@github.com:a/b\n"


def test_github_read_queries_the_api_and_mutates_nothing(wire, servers):
    guest = wire("allow=@github-read", f"secret={forge.SECRET[1]}", GH_TOKEN=forge.TOKEN)

    def call(path, query=None):
        data = f"-d '{json.dumps({'query': query})}'" if query else ""
        curl = 'curl -s -o /dev/null -w %{http_code} -H "Authorization: token $GH_TOKEN"'
        return guest.sh(f"{curl} {data} 'https://api.github.com{path}'")

    query, mutation = "{ viewer { login } }", "mutation { addStar(input: {}) { __typename } }"
    assert call("/user") == call("/graphql", query) == "200"
    assert call("/graphql", mutation) == call("/graphql", f"query A {query} {mutation}") == "403"
    assert call("/repos/team/graphql", query) == call("/graphql?query=mutation", query) == "403"
    assert uploads(servers) == ["POST api.github.com/graphql"]


def test_gradles_distribution_comes_through_its_redirects(wire, servers):
    path = "gradle-distributions/releases/download/v9.0.0/gradle-9.0.0-bin.zip"
    start = "services.gradle.org/distributions/gradle-9.0.0-bin.zip"
    servers.stock.update({start: f"https://github.com/gradle/{path}", forge.GRADLE_ASSET: b"zip"})
    assert wire("allow=@gradle").sh(f"curl -fsSL https://{start}") == "zip"
