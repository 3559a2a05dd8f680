"""Stand-ins for the servers that mise downloads from, under their real names and in their makers'
layouts. mise, pnpm, Yarn, Node.js, Python, uv and rustup are the real programs, from npm,
conda-forge and this host. The other tools are scripts that print their versions."""

import gzip
import hashlib
import io
import json
import pathlib
import re
import shutil
import subprocess
import tarfile
import zipfile

import internet
import registries
from harness import CHECKOUT

HOSTS = """
    nodejs.org mirror.test dl.google.com static.rust-lang.org github.com api.github.com
    mise-versions.jdx.dev mise-java.jdx.dev dl.deno.land archive.apache.org
""".split()
NAMES = dict.fromkeys(HOSTS, internet.REGISTRIES)
NPM = "npm.test/repo"
VERSIONS = "mise-versions.jdx.dev"
TRIPLE = "x86_64-unknown-linux-gnu"
LONG_AGO = "2024-01-01T00:00:00Z"


def fetch(folder):
    """Gets the real programs. Call it before the network is cut."""
    table = (CHECKOUT / "share/tools.yaml").read_text()
    mise = re.search(r"^mise:\n  default: (.*)", table, re.M)[1]
    packages = [f"@jdxcode/mise-linux-x64@{mise}", "pnpm@9.15.9", "yarn@1.22.22"]
    packages.append("@yarnpkg/cli-dist@4")
    folder.mkdir(exist_ok=True)
    quietly = dict(cwd=folder, check=True, capture_output=True)
    if not list(folder.glob("*.tgz")):
        subprocess.run(["npm", "pack", *packages], **quietly)
    for name, package in ("node", "nodejs=22"), ("python", "python=3.10"), ("uv", "uv"):
        create = ["micromamba", "create", "-y", "-r", "mamba", "-c", "conda-forge"]
        if not (folder / name).exists():
            subprocess.run([*create, "-p", folder / name, package], **quietly)
    return folder


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def script(text):
    return f"#!/bin/sh\necho '{text}'\n".encode()


def tarball(files):
    """Each file is its content, or the path of what to copy."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            if isinstance(content, pathlib.Path):
                archive.add(content, name, filter=lambda m: None if m.name[-4:] == ".pyc" else m)
                continue
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        member = zipfile.ZipInfo(name)
        member.external_attr = 0o100755 << 16
        archive.writestr(member, content)
    return packed.getvalue()


def part_of(prefix, top, *patterns):
    paths = [path for pattern in patterns for path in prefix.glob(pattern)]
    return {f"{top}/{path.relative_to(prefix)}": path for path in paths}


def version_of(program):
    said = subprocess.run([program, "--version"], check=True, capture_output=True, text=True)
    return re.search(r"\d[\d.]+", said.stdout)[0]


class Shelves:
    """Puts each tool in the `stock` of the test servers."""

    def __init__(self, servers, programs):
        self.servers, self.stock, self.programs = servers, servers.stock, programs

    def list_versions(self, tool, *versions):
        lines = [f'"{version}" = {{ created_at = {LONG_AGO} }}\n' for version in versions]
        self.stock[f"{VERSIONS}/data/{tool}.toml"] = "".join(["[versions]\n", *lines]).encode()

    def release(self, repository, tag, files):
        """As on GitHub, where each download is a redirect."""
        assets = []
        for name, data in files.items():
            place = f"github.com/{repository}/releases/download/{tag}/{name}"
            stored = f"release-assets.githubusercontent.com/release-asset/{sha256(data)}"
            self.stock.update({place: f"https://{stored}", stored: data})
            url = f"https://api.github.com/repos/{repository}/releases/assets/{len(assets) + 1}"
            assets.append(dict(name=name, browser_download_url=f"https://{place}", url=url))
        about = dict(tag_name=tag, draft=False, prerelease=False, created_at=LONG_AGO)
        about["assets"] = assets
        api = f"api.github.com/repos/{repository}/releases"
        self.stock.update({api: [about], f"{api}/tags/{tag}": about})

    def npm(self):
        for path in self.programs.glob("*.tgz"):
            data = path.read_bytes()
            with tarfile.open(path) as archive:
                about = json.load(archive.extractfile("package/package.json"))
            name, version = about["name"], about["version"]
            file = f"{NPM}/{name}/-/{name.split('/')[-1]}-{version}.tgz"
            about["dist"] = dict(tarball=f"https://{file}", shasum=hashlib.sha1(data).hexdigest())
            listing = {"name": name, "dist-tags": {"latest": version}, "versions": {version: about}}
            self.stock.update({file: data, f"{NPM}/{name}/{version}": about})
            self.stock[f"{NPM}/{name}"] = dict(listing, time={version: LONG_AGO})

    def node(self, place="nodejs.org/dist"):
        prefix = self.programs / "node"
        version = version_of(prefix / "bin/node")
        top = f"node-v{version}-linux-x64"
        parts = "bin/node bin/np? bin/corepack lib/*.so* lib/node_modules include/node".split()
        data = tarball(part_of(prefix, top, *parts))
        release = dict(version=f"v{version}", date="2024-01-01", files=["linux-x64"], lts="Jod")
        self.stock[f"{place}/index.json"] = [release]
        self.stock[f"{place}/v{version}/{top}.tar.gz"] = data
        sums = f"{sha256(data)}  {top}.tar.gz\n"
        self.stock[f"{place}/v{version}/SHASUMS256.txt"] = sums.encode()

    def python(self):
        prefix = self.programs / "python"
        version = version_of(prefix / "bin/python3")
        name = f"cpython-{version}+20240101-{TRIPLE}-install_only_stripped.tar.gz"
        files = part_of(prefix, "python", "bin/python3*", "lib/python3.10", "lib/libz.so*")
        self.list_versions("python", "3.1.5", version)
        listing = gzip.compress(f"{name}\n".encode())
        self.stock[f"{VERSIONS}/tools/python-precompiled-{TRIPLE}.gz"] = listing
        self.release("astral-sh/python-build-standalone", "20240101", {name: tarball(files)})

    def uv(self):
        version = version_of(self.programs / "uv/bin/uv")
        top = f"uv-{TRIPLE}"
        data = tarball(part_of(self.programs / "uv/bin", top, "uv", "uvx"))
        files = {f"{top}.tar.gz": data, f"{top}.tar.gz.sha256": sha256(data).encode()}
        self.list_versions("uv", version)
        self.release("astral-sh/uv", version, files)

    def go(self):
        data = tarball({"go/bin/go": script("go version go1.24.3 linux/amd64")})
        place = "dl.google.com/go/go1.24.3.linux-amd64.tar.gz"
        self.list_versions("go", "1.24.3", "1.25.0")
        self.stock.update({place: data, f"{place}.sha256": sha256(data).encode()})

    def rust(self, place="static.rust-lang.org"):
        manifest = 'manifest-version = "2"\ndate = "2024-01-01"\n'
        manifest += '[profiles]\ndefault = ["rustc", "cargo"]\nminimal = ["rustc", "cargo"]\n'
        manifest += 'complete = ["rustc", "cargo"]\n'
        for name in "rustc", "cargo", "rust":
            files = {"rust-installer-version": b"3\n", "components": name.encode()}
            files[f"{name}/manifest.in"] = f"file:bin/{name}\n".encode()
            files[f"{name}/bin/{name}"] = script(f"{name} 1.85.1")
            data = tarball({f"{name}/{path}": content for path, content in files.items()})
            self.stock[f"{place}/dist/{name}.tar.gz"] = data
            manifest += f'[pkg.{name}]\nversion = "1.85.1"\n[pkg.{name}.target.{TRIPLE}]\n'
            manifest += f'url = "https://static.rust-lang.org/dist/{name}.tar.gz"\n'
            manifest += f'available = true\nhash = "{sha256(data)}"\n'
        parts = ", ".join(f'{{pkg = "{name}", target = "{TRIPLE}"}}' for name in ("rustc", "cargo"))
        data = f"{manifest}components = [{parts}]\n".encode()
        for channel in "1.85.1", "1.85", "stable":
            self.stock[f"{place}/dist/channel-rust-{channel}.toml"] = data
            self.stock[f"{place}/dist/channel-rust-{channel}.toml.sha256"] = sha256(data).encode()
        rustup = pathlib.Path(shutil.which("rustup"))
        current = f'schema-version = "1"\nversion = "{version_of(rustup)}"\n'
        self.stock[f"{place}/rustup/dist/{TRIPLE}/rustup-init"] = rustup.read_bytes()
        self.stock[f"{place}/rustup/release-stable.toml"] = current.encode()

    def java(self):
        name, repository = "OpenJDK21U-jdk_x64_linux.tar.gz", "adoptium/temurin21-binaries"
        data = tarball({"jdk-21.0.5/bin/java": script("openjdk 21.0.5")})
        about = dict(checksum=f"sha256:{sha256(data)}", file_type="tar.gz", image_type="jdk")
        about.update(java_version="21.0.5", version="21.0.5", jvm_impl="hotspot", vendor="temurin")
        about["url"] = f"https://github.com/{repository}/releases/download/jdk-21.0.5/{name}"
        self.stock["mise-java.jdx.dev/jvm/ga/linux/x86_64.json"] = [about]
        self.release(repository, "jdk-21.0.5", {name: data})

    def ruby(self):
        data = tarball({"ruby-3.3.6/bin/ruby": script("ruby 3.3.6")})
        self.list_versions("ruby", "3.3.6")
        self.release("jdx/ruby", "3.3.6-1", {"ruby-3.3.6.x86_64_linux.tar.gz": data})

    def bun(self):
        tops = "bun-linux-x64", "bun-linux-x64-baseline"
        files = {f"{top}.zip": zipped(f"{top}/bun", script("1.2.3")) for top in tops}
        self.list_versions("bun", "1.2.3")
        self.release("oven-sh/bun", "bun-v1.2.3", files)

    def deno(self):
        data = zipped("deno", script("deno 2.1.4"))
        place = f"dl.deno.land/release/v2.1.4/deno-{TRIPLE}.zip"
        self.list_versions("deno", "2.1.4")
        self.stock.update({place: data, f"{place}.sha256sum": sha256(data).encode()})

    def maven(self):
        data = tarball({"apache-maven-3.9.9/bin/mvn": script("Apache Maven 3.9.9")})
        place = "archive.apache.org/dist/maven/maven-3/3.9.9/binaries/apache-maven-3.9.9-bin.tar.gz"
        self.list_versions("maven", "3.9.9")
        self.stock[place] = data
        self.stock[f"{place}.sha512"] = hashlib.sha512(data).hexdigest().encode()

    def gradle(self):
        data = zipped("gradle-9.1.0/bin/gradle", script("Gradle 9.1.0"))
        self.list_versions("gradle", "9.1.0")
        self.release("gradle/gradle-distributions", "v9.1.0", {"gradle-9.1.0-bin.zip": data})

    def poetry(self, index="pypi.org/simple"):
        name, about = "poetry-2.0.1-py3-none-any.whl", "poetry-2.0.1.dist-info"
        files = {"poetry.py": "def main(): print('Poetry 2.0.1')", f"{about}/RECORD": ""}
        files[f"{about}/METADATA"] = "Metadata-Version: 2.1\nName: poetry\nVersion: 2.0.1\n"
        files[f"{about}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        files[f"{about}/entry_points.txt"] = "[console_scripts]\npoetry = poetry:main\n"
        self.stock[f"{index}/poetry/"] = f'<a href="/{name}">{name}</a>'.encode()
        self.stock[f"{index.split('/')[0]}/{name}"] = registries.zipped(files)
        release = dict(upload_time_iso_8601=LONG_AGO, upload_time=LONG_AGO[:-1], yanked=False)
        about = dict(info={"version": "2.0.1"}, releases={"2.0.1": [release]})
        self.stock["pypi.org/pypi/poetry/json"] = about
