"""Debian's Java, Docker and Podman in a real guest reach a host that is inspected, and one that the
company's CA has signed. Only the agent's build uses the real mirrors."""

import gzip
import hashlib
import http.server
import io
import json
import subprocess
import tarfile
import threading

import pytest

from disks import diff
from harness import CHECKOUT
from internet import ALLOWED, Server, isolated

AGENT = """
template: base
command: [bash]
build-allow: ["@apt"]
cloud-init: |
  package_update: true
  runcmd:
    - apt-get install -qy --no-install-recommends docker.io docker-cli docker-buildx
      busybox-static default-jre-headless podman crun
    - usermod -aG docker agent
"""
REGISTRY = "allowed.test:5000"
FLAGS = "--secret", f"KEY@api.test,{REGISTRY}", "--allow", "allowed.test", "--allow", "192.0.2.0/24"
# Under QEMU 7.2's emulation, code that Java compiles on one CPU can crash on another.
ON_ONE_CPU = "--", "taskset", "-c", "0", "sh", "-ec"
URLS, BOTH = "https://api.test/ https://allowed.test/", "ok\nhello\n"

# An image of the guest's own programs. It has update-ca-certificates, and no bundle yet.
IMAGE = """
programs=$(which sh curl openssl update-ca-certificates run-parts sed find sort grep cat wc \\
    basename readlink mktemp ln mv rm chmod sleep true)
sudo tar -ch $programs $(ldd $programs 2>/dev/null | grep -o ' /[^ ]*\\|/lib64[^ ]*' | sort -u) \\
    /bin/sh /usr/lib/ssl/openssl.cnf /usr/share/ca-certificates/mozilla/ISRG_Root_X1.crt \\
    --no-recursion /var/tmp --transform s,^var/tmp,tmp, 2>/dev/null >/tmp/image.tar
sudo docker import /tmp/image.tar plain >/dev/null
"""
INSTALL = "echo mozilla/ISRG_Root_X1.crt >/etc/ca-certificates.conf; update-ca-certificates"
# Without its variables, curl has only the system's bundle.
CURL = f"unset SSL_CERT_FILE CURL_CA_BUNDLE; curl -sS {URLS}"


def image_parts():
    """A small image, by the last part of each URL."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("empty"))
    parts = {}

    def add(kind, content):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        parts[digest] = content
        return dict(mediaType=f"application/vnd.oci.image.{kind}", digest=digest, size=len(content))

    files = {"type": "layers", "diff_ids": [add("layer.v1.tar", archive.getvalue())["digest"]]}
    config = json.dumps({"architecture": "amd64", "os": "linux", "rootfs": files})
    manifest = {
        "schemaVersion": 2,
        "config": add("config.v1+json", config.encode()),
        "layers": [add("layer.v1.tar+gzip", gzip.compress(archive.getvalue()))],
    }
    parts["latest"] = parts[add("manifest.v1+json", json.dumps(manifest).encode())["digest"]]
    return parts


class Registry(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    parts = image_parts()

    def do_GET(self):
        content = self.parts.get(self.path.rpartition("/")[2], b"{}")
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.oci.image.manifest.v1+json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET


@pytest.fixture(scope="module")
def user(built, new_user, root):
    user = built.in_new_project()
    user.define(AGENT, "containers").run("agent", "build", "containers", timeout=3600)
    source = CHECKOUT / "tests/support/Fetch.java"
    subprocess.run(["javac", "--release", "11", "-d", user.project, source], check=True)
    with isolated(new_user().project) as internet:
        registry = Server(internet, ALLOWED, 5000, Registry, internet.https.tls)
        internet.servers.append(registry)
        threading.Thread(target=registry.serve_forever, args=[0.1], daemon=True).start()
        user.env = {**user.without_proxy().env, "SSL_CERT_FILE": str(internet.ca), "KEY": "k" * 30}
        yield user


def start(user, agent, script, *flags):
    return user.run("start", agent, *FLAGS, *flags, *ON_ONE_CPU, script, timeout=3600).stdout


@pytest.fixture(scope="module")
def session(user):
    session = user.detach("containers", *FLAGS)
    session.sh(IMAGE)
    yield session
    user.run("session", "stop", session.id)


def test_java_needs_no_flag_and_keeps_the_users_options(user):
    script = f"""java Fetch {URLS}; JAVA_TOOL_OPTIONS=-Xmx99m java Fetch {URLS}
        java -XshowSettings:properties -version 2>&1 | grep -o 'own = yes'"""
    flags = "--env", "JAVA_TOOL_OPTIONS=-Down=yes"
    assert start(user, "containers", script, *flags) == f"{BOTH}{BOTH}own = yes\n"


def test_a_strict_session_and_its_resume_trust_both_and_show_no_change(user):
    # In this profile a request without the key is refused, but only after the handshake.
    script = """curl -sS -H "X-Key: $KEY" https://api.test/; java Fetch https://allowed.test/
        java Fetch https://api.test/ 2>&1 | grep -o 'code: 403'"""
    said = f"{BOTH}code: 403\n"
    assert start(user, "containers", script, "--profile", "strict") == said
    assert user.run("session", "resume", "last", timeout=1800).stdout == said
    changed = [each["path"] for each in diff(user, "last")["disk"] if "routine" not in each]
    assert [path for path in changed if not path.startswith("/var/")] == []


def test_docker_pulls_from_a_registry_that_is_inspected(session):
    session.sh(f"docker pull {REGISTRY}/small")
    assert "/v2/small/manifests/latest" in [each["path"] for each in session.log("--type", "http")]


def test_a_container_needs_no_flag(session):
    script = f"""docker run --rm --read-only --user 77 --ulimit memlock=-1 plain curl -sS {URLS}
        docker run --rm plain sh -c '{CURL}'"""
    assert session.sh(script) == BOTH * 2


def test_node_python_and_java_in_a_container_need_no_flag(session):
    script = f"""
        docker run -d --name tools -v /usr:/usr:ro -v /lib:/lib:ro -v $PWD:/work \\
            $(for each in /etc/java-*; do echo -v $each:$each; done) plain sleep 9999 >/dev/null
        docker exec tools /usr/lib/jvm/default-java/bin/java -cp /work Fetch {URLS}
        docker exec tools node -e 'fetch("https://api.test/").then(r => console.log(r.status))'
        docker exec tools python3 -c 'from pip._vendor import requests
print(requests.get("https://api.test/").status_code)'"""
    assert session.sh(script) == f"{BOTH}200\n200\n"


def in_layers(session, image):
    """The names and the content of all that an image's layers hold."""
    return session.sh(
        f"""cd $(mktemp -d); docker save {image} | tar -x
        for blob in blobs/*/*; do tar -tf $blob && tar -xOf $blob --wildcards 'etc/*' || :; done \\
            2>/dev/null | strings; docker inspect -f '{{{{.Config.Env}}}}' {image}"""
    )


@pytest.mark.parametrize("buildkit", [0, 1])
def test_a_build_reaches_both_and_keeps_neither(session, buildkit):
    steps = f"FROM plain\nRUN {CURL}\nRUN {INSTALL}; {CURL}\nRUN {CURL} >/said\n"
    build = f"DOCKER_BUILDKIT={buildkit} docker build --no-cache -t built - <<'END'\n{steps}END"
    session.sh(build)
    assert session.sh("docker run --rm built cat /said") == BOTH
    kept = in_layers(session, "built")
    assert "BEGIN CERTIFICATE" in kept and "vmctl" not in kept


def test_a_commit_of_a_running_container_keeps_neither(session):
    session.sh("docker run -d --name live plain sleep 9999; docker commit live committed")
    assert "vmctl" not in in_layers(session, "committed")
    assert session.sh(f"docker exec live sh -c '{CURL}'") == BOTH


def test_podman_needs_no_flag(session):
    script = f"""sudo podman import -q /tmp/image.tar plain >/dev/null
        sudo podman run --rm --network host plain /bin/sh -c '{CURL}'"""
    assert session.sh(script) == BOTH


def test_rebuilt_stores_and_a_container_that_starts_at_boot(user):
    # Debian's hook for Java runs too, as it does when apt installs a JRE.
    script = f"""sudo update-ca-certificates >&2; curl -sS {URLS}; java Fetch {URLS}; {IMAGE}
        docker run -d --name always --restart always plain sleep 9999 >&2"""
    assert start(user, "containers", script, "--name", "first") == BOTH * 2
    flagged = {flag["rule"] for each in diff(user, "first")["disk"] for flag in each["flags"]}
    assert "certificate-authority" not in flagged
    # The container now starts before the snapshot, and so before the session has its CA.
    again = "docker", "exec", "always", "sh", "-c", CURL
    assert user.run("session", "resume", "first", "--", *again, timeout=1800).stdout == BOTH
