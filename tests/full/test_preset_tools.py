"""The slower tools under their presets, against stand-ins: each downloads, and none uploads."""

import gzip
import hashlib
import json
import os
import pathlib
import shutil
import subprocess

import pytest

from registries import basic, refusals, stock_npm, stock_wheel, tarball, uploads, zipped

TOKEN = "made-up-7c1e5b9d3f2a48608e4c"
NPM = "npm.test/repo"
PROJECT = """echo '{"name": "mine", "version": "1.0.0", "license": "MIT"}' >package.json"""
DEBIAN = dict(cargo="cargo", go="golang-go", mvn="maven", gem="ruby", skopeo="skopeo")
NODE_TOOLS = {
    "pnpm": "pnpm/bin/pnpm.cjs",
    "yarn": "yarn/bin/yarn.js",
    "berry": "@yarnpkg/cli-dist/bin/yarn.js",
    "corepack": "corepack/dist/corepack.js",
}


@pytest.fixture(scope="session")
def package_tools(workspace):
    """A folder with each tool. It comes before the servers, while the mirrors can be reached."""
    folder = workspace / "package-tools"
    folder.mkdir()
    if missing := [package for tool, package in DEBIAN.items() if not shutil.which(tool)]:
        if os.getuid() != 0:
            pytest.skip(f"needs {' '.join(missing)}")
        install = ["apt-get", "install", "-qy", "--no-install-recommends", *missing]
        subprocess.run(install, check=True, capture_output=True)
    packages = "pnpm@10", "yarn@1", "@yarnpkg/cli-dist@4", "corepack@0.33"
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-bin-links"]
    subprocess.run([*install, *packages], check=True, capture_output=True)
    for name, path in NODE_TOOLS.items():
        (folder / "node_modules" / path).chmod(0o755)
        (folder / name).symlink_to(folder / "node_modules" / path)
    # rustup's own programs would look for a toolchain in the guest's home.
    rust = pathlib.Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
    for name in "cargo", "rustc":
        (folder / name).symlink_to(rust / "bin" / name)
    return folder


@pytest.fixture
def start(package_tools, wire, servers):
    for each in servers.calls, servers.stock, servers.logins:
        each.clear()

    def make(*options, **env):
        guest = wire(*options, **env)
        guest.env["PATH"] = f"{package_tools}:{guest.env['PATH']}:{os.environ['PATH']}"
        guest.env["PREFIX"] = str(guest.root / "usr")
        return guest

    return make


@pytest.mark.parametrize("setting", [None, "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX"])
def test_uv_installs_and_cannot_publish(uv, start, servers, setting):
    """The first test here, since uv can't be installed once the servers run."""
    index = "index.test" if setting else "pypi.org"
    stock_wheel(servers, f"{index}/simple", index if setting else "files.pythonhosted.org")
    servers.logins["index.test"] = basic(f"me:{TOKEN}")
    env = {setting: f"https://me:{TOKEN}@index.test/simple"} if setting else {}
    guest = start("allow=@pip", **env)
    install = f"{uv} pip install -q --python /usr/bin/python3 --target . hello"
    assert guest.sh(f"{install}; python3 -m hello") == "hello\n"
    wheel = next(name for name in servers.stock if name.endswith(".whl"))
    (guest.home / os.path.basename(wheel)).write_bytes(servers.stock[wheel])
    guest.sh(f"! {uv} publish -t the-guests-own --publish-url https://{index}/legacy/ *.whl")
    assert uploads(servers) == [] and refusals(guest) == [f"POST {index}/legacy/"]


@pytest.mark.parametrize(
    "tool, audit, publish",
    [
        ("pnpm", "audit", "publish --no-git-checks"),
        ("yarn", None, "publish --non-interactive"),
        ("berry", "npm audit", "npm publish"),
    ],
)
def test_npms_kin_follow_its_mirror_and_login(fresh, start, servers, tool, audit, publish):
    for name in "left", "@co/right":
        stock_npm(servers, NPM if name == "left" else "npm.test/co", name)
    servers.logins["npm.test"] = f"Bearer {TOKEN}"
    settings = f"registry=https://{NPM}/\n@co:registry=https://npm.test/co/\n"
    fresh.write(fresh.home / ".npmrc", f"{settings}//npm.test/:_authToken={TOKEN}\n")
    guest = start("allow=@npm")
    guest.sh(f"{PROJECT}; {tool} add left @co/right")
    assert refusals(guest) == []
    guest.sh(f"! {tool} {publish}")
    assert uploads(servers) == [] and f"PUT {NPM}/mine" in refusals(guest)
    if audit:
        guest.sh(f"{tool} {audit}", status=None)
        (post,) = [call for call in servers.calls if call.method == "POST"]
        assert "/security/" in post.path and TOKEN in post.headers["Authorization"]


def test_yarn_uses_its_own_public_registry(start, servers):
    stock_npm(servers, "registry.yarnpkg.com", "left")
    guest = start("allow=@npm")
    guest.sh(f"{PROJECT}; yarn add left; yarn audit; rm yarn.lock; berry install")
    assert uploads(servers) == ["POST registry.yarnpkg.com/-/npm/v1/security/audits"]


def test_corepack_gets_a_package_manager_from_the_mirror(start, servers):
    stock_npm(servers, NPM, "pnpm", {"bin/pnpm.js": "console.log('it runs')"})
    servers.logins["npm.test"] = basic(f"me:{TOKEN}")
    guest = start("allow=@npm", npm_config_registry=f"https://me:{TOKEN}@{NPM}/")
    assert guest.sh("COREPACK_INTEGRITY_KEYS=0 corepack pnpm@1.0.0") == "it runs\n"


def test_cargo_fetches_and_cannot_publish(start, servers):
    manifest = '[package]\nname = "{}"\nversion = "1.0.0"\ndescription = "a"\nlicense = "MIT"\n'
    crate = tarball({"left-1.0.0/Cargo.toml": manifest.format("left"), "left-1.0.0/src/lib.rs": ""})
    entry = dict(name="left", vers="1.0.0", deps=[], features={}, yanked=False)
    entry["cksum"] = hashlib.sha256(crate).hexdigest()
    places = {"dl": "https://static.crates.io/crates", "api": "https://crates.io"}
    servers.stock["index.crates.io/config.json"] = places
    servers.stock["index.crates.io/le/ft/left"] = entry
    servers.stock["static.crates.io/crates/left/1.0.0/download"] = crate
    guest = start("allow=@cargo")
    (guest.home / "Cargo.toml").write_text(manifest.format("mine") + '[dependencies]\nleft = "1"')
    if guest.sh("cargo -V").split()[1].split(".")[1] < "70":
        pytest.skip("this cargo is older than the sparse index")
    guest.sh("mkdir src; touch src/lib.rs; cargo fetch; ls .cargo/registry/cache/*/left*")
    guest.sh("! CARGO_REGISTRY_TOKEN=the-guests-own cargo publish --no-verify")
    assert uploads(servers) == [] and refusals(guest) == ["PUT crates.io/api/v1/crates/new"]


@pytest.mark.parametrize("proxy", ["proxy.golang.org", "go.test"])
def test_go_downloads_from_the_public_proxy_or_the_hosts(start, servers, proxy):
    module, stored = "corp.test/left", "storage.googleapis.com/proxy-golang-org-prod/1-a:b.zip"
    place = f"{proxy}/{module}/@v/v1.0.0"
    servers.stock[f"{place}.info"] = {"Version": "v1.0.0"}
    servers.stock[f"{place}.mod"] = f"module {module}\n".encode()
    servers.stock[f"{place}.zip"] = f"https://{stored}"
    servers.stock[stored] = zipped({f"{module}@v1.0.0/left.go": "package left\n"})
    servers.logins["go.test"] = basic(f"me:{TOKEN}")
    env = dict(GOPROXY=f"https://me:{TOKEN}@go.test") if proxy == "go.test" else {}
    guest = start("allow=@go", GONOSUMDB="corp.test", **env)
    guest.sh(f"go mod download {module}@v1.0.0; ls go/pkg/mod/{module}@v1.0.0/left.go")


def test_maven_resolves_from_central(start, servers):
    pom = "<project><modelVersion>4.0.0</modelVersion>{}<packaging>pom</packaging></project>"
    parent = "<groupId>a</groupId><artifactId>left</artifactId><version>1</version>"
    servers.stock["repo.maven.apache.org/maven2/a/left/1/left-1.pom"] = pom.format(parent).encode()
    guest = start("allow=@maven")
    own = f"<parent>{parent}</parent><artifactId>mine</artifactId>"
    (guest.home / "pom.xml").write_text(pom.format(own))
    (guest.home / "settings.xml").write_text("<settings/>")
    options = "-gs settings.xml -s settings.xml -Dmaven.repo.local=repository"
    guest.sh(f"mvn -q {options} validate; ls repository/a/left/1/left-1.pom")


def test_gem_and_bundler_install_and_cannot_push(start, servers):
    guest = start("allow=@gems")
    (guest.home / "left.gemspec").write_text(
        'Gem::Specification.new("left", "1.0") { |s| s.summary = "a"; s.authors = ["a"] }'
    )
    guest.sh("gem build -q left.gemspec; mkdir built; mv left* built")
    gem = (guest.home / "built/left-1.0.gem").read_bytes()
    info = f"---\n1.0 |checksum:{hashlib.sha256(gem).hexdigest()}\n".encode()
    listing = f"---\nleft 1.0 {hashlib.md5(info).hexdigest()}\n".encode()
    spec = guest.sh(
        """ruby -rzlib -e 'spec = Gem::Specification.load("built/left.gemspec")
        print Zlib.deflate(Marshal.dump(spec)).unpack1("H*")'"""
    )

    def tagged(body):
        return lambda call: call.reply(body, ETag=f'"{hashlib.md5(body).hexdigest()}"')

    for host in "rubygems.org", "index.rubygems.org":
        servers.stock[f"{host}/"] = b""
        servers.stock[f"{host}/versions"] = tagged(listing)
        servers.stock[f"{host}/info/left"] = tagged(info)
        servers.stock[f"{host}/quick/Marshal.4.8/left-1.0.gemspec.rz"] = bytes.fromhex(spec)
        servers.stock[f"{host}/gems/left-1.0.gem"] = gem
    guest.sh("gem install --no-document --install-dir gems left; ls gems/gems/left-1.0")
    (guest.home / "Gemfile").write_text('source "https://rubygems.org"\ngem "left"\n')
    bundle = """ruby -e 'load Gem.bin_path("bundler", "bundle")'"""
    guest.sh(f"BUNDLE_PATH=bundled {bundle} install; ls bundled/ruby/*/gems/left-1.0")
    guest.sh("! GEM_HOST_API_KEY=the-guests-own gem push built/left-1.0.gem")
    assert uploads(servers) == [] and refusals(guest) == ["POST rubygems.org/api/v1/gems"]


def test_an_image_is_pulled_from_docker_hub_and_not_pushed(start, servers):
    kind = "application/vnd.docker"
    layer = tarball({"file": "hello"})
    unpacked = f"sha256:{hashlib.sha256(gzip.decompress(layer)).hexdigest()}"
    config = json.dumps({"os": "linux", "rootfs": {"type": "layers", "diff_ids": [unpacked]}})
    image = "registry-1.docker.io/v2/library/left"

    def stock_blob(content, media_type):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        stored = f"production.cloudflare.docker.com/registry-v2/{digest}"
        servers.stock.update({f"{image}/blobs/{digest}": f"https://{stored}", stored: content})
        return dict(mediaType=f"{kind}.{media_type}", size=len(content), digest=digest)

    manifest = dict(schemaVersion=2, mediaType=f"{kind}.distribution.manifest.v2+json")
    manifest["config"] = stock_blob(config.encode(), "container.image.v1+json")
    manifest["layers"] = [stock_blob(layer, "image.rootfs.diff.tar.gzip")]
    challenge = {"WWW-Authenticate": 'Bearer realm="https://auth.docker.io/token",service="a"'}
    typed = {"Content-Type": manifest["mediaType"]}
    servers.stock["registry-1.docker.io/v2/"] = lambda call: call.reply({}, 401, **challenge)
    servers.stock["auth.docker.io/token"] = {"token": "made-up"}
    servers.stock[f"{image}/manifests/latest"] = lambda call: call.reply(manifest, **typed)
    guest = start("allow=@docker")
    copy = "skopeo --insecure-policy copy"
    guest.sh(f"{copy} docker://left dir:image; ! {copy} dir:image docker://strangers/stolen")
    assert (guest.home / "image" / hashlib.sha256(layer).hexdigest()).read_bytes() == layer
    assert uploads(servers) == []
    assert set(refusals(guest)) == {"POST registry-1.docker.io/v2/strangers/stolen/blobs/uploads/"}
