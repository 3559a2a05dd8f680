"""What each preset stands for, as `policy check` tells it."""

import pytest

AUDIT = "npm.test/repo/-/npm/v1/security"

# A request after "+" is allowed, and one after "-" is not.
CASES = {
    "@npm": f"""
        + GET npm.test/repo/@a%2fb
        + HEAD npm.test/files/a.tgz
        + POST {AUDIT}/advisories/bulk
        + POST {AUDIT}/audits
        + POST {AUDIT}/audits/quick
        + GET repo.yarnpkg.com/4.0.0/packages/yarnpkg-cli/bin/yarn.js
        - PUT npm.test/repo/a
        - PUT {AUDIT}/audits
        - DELETE npm.test/repo/a/-rev/1
        - POST npm.test/repo/-/v1/login
        - POST npm.test/api/copy/repo/-/npm/v1/security/audits
        - POST {AUDIT}/audits/../../tokens
        - GET registry.yarnpkg.com/a""",
    "@pip": """
        + GET pypi.org/simple/a/
        + GET files.pythonhosted.org/packages/a.whl
        + GET releases.astral.sh/github/python-build-standalone/releases/download/1/a%2B1.tar.gz
        - POST pypi.org/legacy/
        - POST upload.pypi.org/legacy/
        - GET test.pypi.org/simple/""",
    "@cargo": """
        + GET index.crates.io/config.json
        + GET static.crates.io/crates/a/1.0.0/download
        + GET static.rust-lang.org/dist/channel-rust-stable.toml
        - PUT crates.io/api/v1/crates/new
        - DELETE crates.io/api/v1/crates/a/1.0.0/yank""",
    "@go": """
        + GET proxy.golang.org/github.com/!a/b/@v/list
        + GET sum.golang.org/lookup/a.test/b@v1.0.0
        + GET storage.googleapis.com/proxy-golang-org-prod/1-a.test:b-v1.0.0.zip
        + GET go.dev/dl/
        + GET dl.google.com/go/go1.24.0.linux-amd64.tar.gz
        - GET storage.googleapis.com/strangers/a
        - GET storage.googleapis.com/proxy-golang-org-prod/../strangers/a
        - PUT storage.googleapis.com/proxy-golang-org-prod/a
        - POST go.dev/_/share""",
    "@installers": """
        + GET archive.ubuntu.com/ubuntu/dists/noble/InRelease
        + GET nodejs.org/dist/index.json
        - POST keyserver.ubuntu.com/pks/add""",
    "@maven": """
        + GET repo.maven.apache.org/maven2/a/b/1/b-1.pom
        + HEAD repo1.maven.org/maven2/a/b/1/b-1.jar
        + GET dl.google.com/dl/android/maven2/master-index.xml
        - PUT repo1.maven.org/maven2/a/b/1/b-1.jar
        - POST central.sonatype.com/api/v1/publisher/upload""",
    "@gradle": """
        + GET plugins.gradle.org/m2/a/b.pom
        + GET plugins-artifacts.gradle.org/a/b.jar
        + GET repo.maven.apache.org/maven2/a/b/1/b-1.pom
        + GET github.com/gradle/gradle-distributions/releases/download/v9.0.0/gradle-9.0.0-bin.zip
        - GET github.com/strangers/a/releases/download/v1/a.zip
        - GET release-assets.githubusercontent.com/github-production-release-asset/1/a
        - POST plugins.gradle.org/api/v1/publish/versions/new/a""",
    "@gems": """
        + GET index.rubygems.org/versions
        + GET rubygems.org/gems/a-1.gem
        - POST rubygems.org/api/v1/gems""",
    "@docker": """
        + HEAD registry-1.docker.io/v2/library/debian/manifests/latest
        + POST auth.docker.io/token
        + GET production.cloudfront.docker.com/registry-v2/a
        + GET ghcr.io/v2/a/b/blobs/sha256:1
        + GET cdn01.quay.io/a
        + GET westeurope.data.mcr.microsoft.com/a
        - POST registry-1.docker.io/v2/a/b/blobs/uploads/
        - PUT ghcr.io/v2/a/b/manifests/latest
        - GET strangers.r2.cloudflarestorage.com/a""",
    "@huggingface": """
        + HEAD huggingface.co/a/b/resolve/main/model.safetensors
        + POST huggingface.co/api/datasets/a/b/paths-info/refs%2Fconvert%2Fparquet
        + POST huggingface.co/datasets/a/b.git/git-upload-pack
        + GET cas-server.xethub.hf.co/v1/reconstructions/1
        + GET us.aws.cdn.hf.co/a
        - POST huggingface.co/api/models/a/b/commit/main
        - POST huggingface.co/api/models/a/paths-info/discussions
        - POST huggingface.co/a/b/git-receive-pack
        - POST cas-server.xethub.hf.co/v1/xorbs/default/1
        - GET a-b.hf.space/""",
    "@github-read": """
        + POST github.com/a/b.git/git-upload-pack
        + POST github.com/a/b.git/info/lfs/objects/batch
        + POST api.github.com/graphql
        + GET api.github.com/repos/a/b/issues
        + GET codeload.github.com/a/b/tar.gz/main
        + GET raw.githubusercontent.com/a/b/main/README.md
        + GET release-assets.githubusercontent.com/github-production-release-asset/1/a
        - POST github.com/a/b.git/git-receive-pack
        - POST github.com/a/b.git/info/lfs/locks
        - POST api.github.com/repos/a/graphql
        - POST api.github.com/repos/a/git-upload-pack
        - PATCH api.github.com/repos/a/b
        - POST uploads.github.com/repos/a/b/releases/1/assets
        - PUT github-cloud.s3.amazonaws.com/alambic/a
        - github.com:22""",
    "@gitlab-read": """
        + POST gitlab.com/a/b.git/git-upload-pack
        + POST gitlab.com/a/b/c.git/info/lfs/objects/batch
        + POST gitlab.com/api/graphql
        - POST gitlab.com/a/b.git/git-receive-pack
        - POST gitlab.com/api/v4/projects/1/repository/files/git-upload-pack
        - gitlab.com:22""",
    "@github": """
        + POST github.com/a/b.git/git-receive-pack
        + PUT github-cloud.s3.amazonaws.com/alambic/a
        + POST lfs.github.com/a/b/objects/1/verify
        - GET strangers.s3.amazonaws.com/a""",
    "@gitlab": "+ gitlab.com:22",
}


def allows(user, request, *flags):
    result = user.finish(user.spawn("policy", "check", request, *flags))
    assert result.stdout.startswith(("allow", "deny")[result.returncode]), result.stderr
    return result.returncode == 0


def define(user, text):
    user.write(user.home / ".config/vmctl/presets/own.yaml", text)


@pytest.fixture
def user(fresh):
    fresh.write(fresh.home / ".npmrc", "registry=https://npm.test/repo\n")
    return fresh


@pytest.mark.parametrize("preset", CASES)
def test_a_preset_allows_its_downloads_and_no_upload(user, preset):
    for case in map(str.strip, CASES[preset].strip().splitlines()):
        assert allows(user, case[2:], "--allow", preset) == (case[0] == "+"), case


def test_every_preset_has_cases(checkout):
    """That of apt needs a template, and is tried in a VM."""
    presets = {f"@{path.stem}" for path in (checkout / "share/presets").iterdir()}
    assert presets == {*CASES, "@apt"}


def test_a_deny_takes_a_download_host_whole_and_other_rules_as_written(user):
    define(user, "downloads: [a.test, b.test/files/**]\nhosts: ['POST c.test/**']")
    flags = "--allow", "*.test", "--allow", "npm.test:22", "--deny", "@own", "--deny", "@npm"
    for request in "PUT npm.test/a", "npm.test:22", "PUT a.test/", "PUT b.test/files/a":
        assert not allows(user, request, *flags), request
    assert not allows(user, "POST c.test/a", *flags)
    assert allows(user, "PUT b.test/other", *flags) and allows(user, "GET c.test/a", *flags)


def test_a_secrets_host_yields_to_a_preset_but_not_to_its_redirects(user):
    push = "POST github.com/a/b.git/git-receive-pack"
    flags = "--secret", "GH_TOKEN@github.com", "--allow"
    assert allows(user, push, *flags, "@gradle")
    assert not allows(user, push, *flags, "@github-read")


@pytest.mark.parametrize(
    "text, message",
    [
        ("description: Nothing yet", "@own stands for no host"),
        ("hosts: []", "Add 'hosts', 'downloads' or 'mirrors-of' to"),
        ("downloads: ['PUT a.test']", "List it under 'hosts'"),
        ("downloads: ['@npm']", "can't name another"),
        ("mirrors-of: cargo", "under 'downloads'"),
    ],
)
def test_a_bad_preset_starts_nothing(fresh, text, message):
    define(fresh, text)
    for flag in "--allow", "--deny":
        assert message in fresh.run("start", flag, "@own", status=125, timeout=30).stderr
    assert not (fresh.data / "layers").exists()


PIP, UV = ".config/pip/pip.conf", ".config/uv/uv.toml"
MIRROR = "[global]\nindex-url = https://index.test/simple\n"


@pytest.mark.parametrize(
    "files, env",
    [
        ({PIP: "[global]\nindex-url = https://pypi.org/simple\n"}, {}),
        ({PIP: "\ufeff[install]\r\nIndex_URL: HTTPS://PyPI.org.:443/simple/\r\n"}, {}),
        ({PIP: "[global]\nindex-url =\n  https://pypi.python.org/simple\n"}, {}),
        ({PIP: MIRROR + "extra-index-url = https://a.test\n # b\n https://pypi.org/simple"}, {}),
        ({}, {"PIP_INDEX_URL": "https://pypi.org/simple/"}),
        ({PIP: MIRROR}, {"PIP_EXTRA_INDEX_URL": "https://a.test/ https://pypi.org/simple"}),
        ({PIP: MIRROR}, {"UV_INDEX": "public=https://pypi.org/simple"}),
        ({PIP: MIRROR, UV: "[[index]] # x\nname = 'a'\nurl = 'https://pypi.org/simple'"}, {}),
    ],
)
def test_the_public_index_brings_its_file_host_however_it_is_named(fresh, files, env):
    fresh.env.update(env)
    for name, text in files.items():
        fresh.write(fresh.home / name, text)
    for host in "pypi.org", "files.pythonhosted.org":
        assert allows(fresh, f"GET {host}/a", "--allow", "@pip")


def test_a_mirror_replaces_the_public_servers(fresh):
    fresh.write(fresh.home / PIP, MIRROR + "# extra-index-url = https://pypi.org/simple\n")
    fresh.write(
        fresh.home / UV,
        'extra-index-url = [\n  "https://a.test/", # "https://pypi.org"\n  "https://b.test"]\n'
        'index = [{ name = "c", url = "https://c.test/", explicit = true }]\n',
    )
    fresh.write(fresh.home / ".yarnrc.yml", 'npmRegistryServer: "https://d.test"\n')
    fresh.write(fresh.home / ".config/go/env", "GOPROXY=e.test|https://f.test/go,direct\n")
    flags = "--allow", "@pip", "--allow", "@npm", "--allow", "@go"
    for name in "index", *"abcdef":
        assert allows(fresh, f"GET {name}.test/a", *flags), name
    for host in "pypi.org", "files.pythonhosted.org", "proxy.golang.org", "direct":
        assert not allows(fresh, f"GET {host}/a", *flags), host
