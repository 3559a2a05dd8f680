"""Stand-ins for package registries, under their real names. They give what a test has put in
stock, and take any upload, so that only the gateway can refuse one."""

import base64
import hashlib
import io
import json
import tarfile
import urllib.parse
import zipfile

import api

HOSTS = """
    npm.test registry.yarnpkg.com index.test pypi.org files.pythonhosted.org
    crates.io index.crates.io static.crates.io go.test proxy.golang.org storage.googleapis.com
    repo.maven.apache.org services.gradle.org release-assets.githubusercontent.com
    rubygems.org index.rubygems.org registry-1.docker.io auth.docker.io
    production.cloudflare.docker.com github-cloud.githubusercontent.com
""".split()
AUDITS = "advisories/bulk", "audits", "audits/quick"


class Registry(api.Api):
    """The stock has, for HOST/PATH, a body, the address of a redirect, or a function to call."""

    def is_turned_away(self):
        internet = self.server.internet
        host = self.headers["Host"]
        item = internet.stock.get(host + urllib.parse.unquote(self.path.partition("?")[0]))
        if self.key != internet.logins.get(host, self.key):
            self.reply({"error": "who are you?"}, 401, **{"WWW-Authenticate": 'Basic realm="x"'})
        elif callable(item):
            item(self)
        elif isinstance(item, str):
            self.reply(b"", 302, Location=item)
        elif item is not None and self.command != "PUT":
            kind = "text/html" if self.path.endswith("/") else "application/octet-stream"
            self.reply(item, **({"Content-Type": kind} if isinstance(item, bytes) else {}))
        else:
            self.reply({}, 404 if self.command in ("GET", "HEAD") else 200)
        return True


def uploads(internet):
    """The requests so far that were more than a download."""
    calls = [call for call in internet.calls if call.method not in ("GET", "HEAD")]
    return [f"{call.method} {call.host}{call.path}" for call in calls]


def refusals(guest):
    return [f"{e['method']} {e['host']}{e['path']}" for e in guest.log("http") if e.get("refused")]


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def stock_npm(internet, place, name, files=None, **about):
    """Version 1.0.0 of a package, with an advisory against it."""
    about.update(name=name, version="1.0.0")
    files = {"package.json": json.dumps(about), "index.js": api.PACKAGE_CODE, **(files or {})}
    packed = tarball({f"package/{file}": text for file, text in files.items()})
    file = f"{place}/{name}/-/{name.split('/')[-1]}-1.0.0.tgz"
    about["dist"] = {"tarball": f"https://{file}", "shasum": hashlib.sha1(packed).hexdigest()}
    versions = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": about}}
    versions["time"] = {"1.0.0": "2020-01-01T00:00:00.000Z"}
    internet.stock.update({f"{place}/{name}": versions, f"{place}/{name}/1.0.0": about})
    internet.stock[file] = packed
    advisory = dict(id=1, title="Made-up hole", severity="high", vulnerable_versions="*", url="")
    counts = dict.fromkeys(["info", "low", "moderate", "high", "critical"], 0)
    report = dict(actions=[], advisories={}, muted=[], metadata={"vulnerabilities": counts})
    for audit in AUDITS:
        answer = {name: [advisory]} if "bulk" in audit else report
        internet.stock[f"{place}/-/npm/v1/security/{audit}"] = answer


def stock_wheel(internet, index, file_host):
    """The package "hello", whose file is on another host than its index."""
    name, about = "hello-1.0-py3-none-any.whl", "hello-1.0.dist-info"
    internet.stock[f"{index}/hello/"] = f'<a href="https://{file_host}/{name}">{name}</a>'.encode()
    internet.stock[f"{file_host}/{name}"] = zipped(
        {
            "hello.py": "print('hello')\n",
            f"{about}/METADATA": "Metadata-Version: 2.1\nName: hello\nVersion: 1.0\n",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{about}/RECORD": "",
        }
    )
