"""Java's store, and what is done to a container before its runtime starts it. No VM is needed."""

import json
import os
import pathlib
import re
import subprocess

import pytest

from harness import CHECKOUT

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
BUNDLE = "etc/ssl/certs/ca-certificates.crt"
FEDORA = "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
STORE = "-Djavax.net.ssl.trustStore=/dev/vmctl-trust/cacerts"
# For each kind of image: its bundle, and the links to that.
LAYOUTS = {
    "debian": (BUNDLE, {}),
    "alpine": (BUNDLE, {"etc/ssl/cert.pem": "certs/ca-certificates.crt"}),
    "fedora": (
        FEDORA,
        {"etc/pki/tls/certs/ca-bundle.crt": f"/{FEDORA}", "etc/ssl/certs": "/etc/pki/tls/certs"},
    ),
    "none": (None, {}),
}


@pytest.fixture
def guest(wire):
    return wire("allow=allowed.test", "secret=KEY@api.test", KEY=KEY)


def certificates(text):
    return {"".join(each.split()) for each in re.findall("CERTIFICATE-----([^-]+)-----END", text)}


def in_store(path):
    argv = ["keytool", "-list", "-rfc", "-storepass", "changeit", "-keystore", path]
    return certificates(subprocess.run(argv, check=True, capture_output=True, text=True).stdout)


def test_java_trusts_the_session_the_company_and_the_usual_roots(guest):
    urls = "https://api.test/", "https://allowed.test/"
    fetch = "java", CHECKOUT / "tests/support/Fetch.java"
    assert guest.run(*fetch, *urls).stdout == "ok\nhello\n"
    usual = certificates(pathlib.Path("/", BUNDLE).read_text())
    assert usual < in_store(guest.root / "run/vmctl/trust/cacerts")


def test_a_rebuilt_bundle_gets_the_certificates_back(guest):
    before = (guest.root / BUNDLE).read_text()
    guest.sh(f"sed -i '/^# vmctl: begin/,$d' /{BUNDLE}; sed -i '$d' /{BUNDLE}")
    guest.run("curl", "https://api.test/", status=60)
    guest.run(guest.root / "vmctl-trust", data=b"+/etc/ssl/certs/new.pem\n")
    assert (guest.root / BUNDLE).read_text() == before


class Container:
    """An OCI bundle, and a runtime that only says how it was called."""

    def __init__(self, guest, layout="debian"):
        self.guest, self.bundle = guest, guest.home / "bundle"
        self.root, self.folder = self.bundle / "rootfs", self.bundle / "vmctl-trust"
        self.root.mkdir(parents=True)
        self.own, links = LAYOUTS[layout]
        if self.own:
            self.place(self.own).write_text("the image's own, with no last line break")
        for path, target in links.items():
            self.place(path).symlink_to(target)
        self.program = guest.user.checkout / "build/vmctl/vmctl-guest"
        for name in "first", "second":
            (guest.home / name).mkdir()
        (guest.home / "first/runc").symlink_to(self.program)
        (guest.home / "second/runc").write_text('#!/bin/sh\necho "$@"\n')
        (guest.home / "second/runc").chmod(0o755)

    def place(self, path):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return self.root / path

    def runc(self, *words):
        path = f"{self.guest.home}/first:{self.guest.home}/second:/usr/bin"
        words = ["--root", "run", "--log=x", *map(str, words)]
        assert self.guest.run("runc", *words, env={"PATH": path}).stdout == " ".join(words) + "\n"

    def create(self, **config):
        file = self.bundle / "config.json"
        file.write_text(json.dumps({"root": {"path": "rootfs"}, **config}, indent=1))
        self.runc("create", "--bundle", self.bundle, "one")
        self.config = json.loads(file.read_text())

    def stop(self):
        self.guest.run(self.program, *self.config["hooks"]["poststop"][-1]["args"][1:])

    def files(self):
        return {
            path: (path.read_text(), path.stat().st_mtime_ns)
            if path.is_file() and not path.is_symlink()
            else path.is_symlink()
            for path in self.root.rglob("*")
        }


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_container_has_the_certificates_only_while_it_runs(guest, layout):
    container = Container(guest, layout)
    image = container.files()
    container.create()
    bundle = container.root / (container.own or BUNDLE)
    assert os.readlink(container.folder / "bundle.crt") == f"/{container.own or BUNDLE}"
    assert guest.sh(f"curl -sS --cacert {bundle} --capath /none https://api.test/") == "ok\n"
    container.runc("pause", "one")
    assert container.files() == image
    container.runc("resume", "one")
    assert bundle.read_text().count("vmctl: begin") == 2
    container.stop()
    assert container.files() == image


def test_a_run_is_cleaned_up_before_it_returns_and_keeps_its_signals_and_status(guest):
    container = Container(guest)
    image = container.files()
    (container.bundle / "config.json").write_text('{"root": {"path": "rootfs"}}')
    (guest.home / "second/runc").write_text(
        f"""#!/bin/sh
        trap 'exit 7' TERM; grep -c 'vmctl: begin' bundle/rootfs/{BUNDLE}
        while :; do sleep 0.1; done"""
    )
    path = f"{guest.home}/first:{guest.home}/second:/usr/bin"
    run = guest.spawn("runc", "run", "--bundle", "bundle", "--keep", "one", env={"PATH": path})
    assert run.stdout.readline() == b"2\n"
    run.terminate()
    assert guest.user.finish(run, timeout=60).returncode == 7
    assert container.files() == image


def test_a_bundle_that_the_container_installed_stays(guest):
    container = Container(guest, "none")
    container.create()
    (container.root / BUNDLE).write_text("from the package\n")
    container.stop()
    assert (container.root / BUNDLE).read_text() == "from the package\n"


def test_what_an_images_java_trusted_is_still_trusted(guest):
    container = Container(guest)
    own = container.place("opt/java/openjdk/lib/security/cacerts")
    pem = guest.sh("openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=own -keyout /dev/null")
    add = "-importcert -noprompt -storetype JKS -storepass changeit -keystore".split()
    guest.run("keytool", *add, own, data=pem.encode())
    container.create()
    extra = (guest.root / "run/vmctl/trust/extra.crt").read_text()
    assert in_store(container.folder / "cacerts") == certificates(pem + extra)


def test_a_containers_own_settings_stay(guest):
    container = Container(guest)
    env = ["SSL_CERT_FILE=/own", 'JAVA_TOOL_OPTIONS=-Dsay="]}"', 'TRAP=\\", "env": [']
    limits = [{"type": "RLIMIT_MEMLOCK", "hard": 2**64 - 1}]
    hooks = {"poststop": [{"path": "/theirs"}]}
    container.create(process={"rlimits": limits, "env": env}, mounts=None, hooks=hooks)
    process = container.config["process"]
    assert process["env"][:3] == [env[0], f'JAVA_TOOL_OPTIONS={STORE} -Dsay="]}}"', env[2]]
    assert "NODE_EXTRA_CA_CERTS=/dev/vmctl-trust/extra.crt" in process["env"]
    assert process["rlimits"] == limits
    assert container.config["hooks"]["poststop"][0] == {"path": "/theirs"}
    assert container.config["mounts"][0]["source"] == str(container.folder)

    described = guest.home / "process.json"
    described.write_text('{"args": ["true"]}')
    container.runc("exec", f"--process={described}", "unprepared")
    assert "env" not in described.read_text()
    container.runc("exec", f"--process={described}", "one")
    assert f"JAVA_TOOL_OPTIONS={STORE}" in json.loads(described.read_text())["env"]


def test_a_variable_that_names_the_images_own_certificates_gets_a_copy_with_both(guest):
    container = Container(guest)
    container.place("company.pem").write_text("theirs\n")
    env = ["NODE_EXTRA_CA_CERTS=/company.pem", f"SSL_CERT_FILE=/{BUNDLE}"]
    env += [f"JAVA_TOOL_OPTIONS={guest.env['JAVA_TOOL_OPTIONS']}"]
    container.create(process={"env": env})
    node, bundle, java = container.config["process"]["env"][:3]
    copy = container.folder / node.removeprefix("NODE_EXTRA_CA_CERTS=/dev/vmctl-trust/")
    assert copy.read_text() == "theirs\n" + (container.folder / "extra.crt").read_text()
    assert (bundle, java) == (env[1], f"JAVA_TOOL_OPTIONS={STORE}")


def test_a_description_that_makes_no_sense_is_left_to_the_runtime(guest):
    container = Container(guest)
    image, file = container.files(), container.bundle / "config.json"
    for text in "", '{"root": {"path": "rootfs"}, "mounts": 7}', '{"root": {"path": "rootfs"':
        file.write_text(text)
        container.runc("run", "-b", container.bundle, "one")
        assert (file.read_text(), container.files()) == (text, image)
