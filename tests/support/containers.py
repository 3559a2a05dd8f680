"""Debian's docker-registry in the tests' internet, with images and a dev container feature.

    @pytest.fixture(scope="session")
    def layer():                                  # Needs the host's mirror, so it comes first.
        return containers.debian_layer()

    @pytest.fixture(scope="module")
    def registry(layer, internet):                # Or `servers`.
        with containers.serve(internet, layer) as registry:
            yield registry

    user.without_proxy().env["SSL_CERT_FILE"] = str(internet.ca)
    user.run("start", "--image", containers.DEBIAN, "--allow", containers.VIA, "--", "id")
    assert "GET /v2/debian/manifests/latest" in registry.requests()

DEBIAN   bash, apt, curl and redis-cli; no systemd, Node.js, Python or git. It runs as root, and has
         the user "dev" (1234:1234, /home/dev).
BUSYBOX  one static program, and no C library. It has the same user.
REDIS    DEBIAN and a layer more. It serves port 6379 as "redis", from the volume /data.
FEATURE  installs /usr/local/bin/hello, which prints its option "greeting", and sets HELLO_FEATURE.

`serve(internet, layer, password="made-up")` is the host PRIVATE, which wants USER and that
password. It can run beside the open one. Without `layer`, there is no DEBIAN or REDIS, and nothing
needs the mirror. `registry.add_image` and `registry.add_feature` give it more.
"""

import contextlib
import ctypes
import fcntl
import gzip
import hashlib
import io
import json
import os
import pathlib
import platform
import re
import shutil
import socket
import subprocess
import tarfile
import tempfile
import unittest.mock

from harness import wait_until
from internet import NAMES

HOST, PRIVATE = "images.test", "private-images.test"
ADDRESSES = {HOST: "192.0.2.60", PRIVATE: "192.0.2.61"}
# The rule that lets a name lead to the tests' addresses, which are not public.
VIA = "via:192.0.2.0/24"
USER = "ada"
DEBIAN, BUSYBOX, REDIS = (f"{HOST}/{name}" for name in ("debian", "busybox", "redis"))
FEATURE = f"{HOST}/features/hello:1"

OCI = "application/vnd.oci.image"
PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Unpacking is slow without KVM, so whatever is only for reading is left out.
RECIPE = [
    "--variant=apt",
    "--include=ca-certificates,curl,redis-tools",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale", "man")),
    "--dpkgopt=path-exclude=/usr/lib/*/gconv/*",
    '--customize-hook=chroot "$1" useradd -m -u 1234 -s /bin/bash dev',
    '--customize-hook=rm -f "$1"/etc/hostname "$1"/etc/resolv.conf',
    "--skip=output/dev",
]
HELLO = """#!/bin/sh
mkdir -p /usr/local/bin
printf '#!/bin/sh\\necho %s\\n' "$GREETING" >/usr/local/bin/hello
chmod 755 /usr/local/bin/hello
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def debian_layer():
    """The file with DEBIAN's root. It takes a minute to make, and is kept in the user's cache."""
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    cache = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")
    layer = cache / "vmctl-tests" / f"{suite}-{digest(repr(RECIPE).encode())[-12:]}.tar.gz"
    layer.parent.mkdir(parents=True, exist_ok=True)
    with open(layer.with_name("lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not layer.exists():
            wanted = "Origin: Debian", f"Release: {suite}"
            mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", *wanted).split()[:1]
            unfinished = layer.with_name("unfinished.tar.gz")
            run("mmdebstrap", *RECIPE, suite, unfinished, *mirror)
            unfinished.rename(layer)
    return layer


def archive(files, owners=None):
    """A tar file. A name that ends in "/" is a folder, and a content that is a path is a link.
    A program is known by its first bytes. `owners` has the uids that are not root's."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.uid = member.gid = (owners or {}).get(name, 0)
            if name.endswith("/"):
                member.type, member.mode = tarfile.DIRTYPE, 0o1777 if name == "tmp/" else 0o755
                tar.addfile(member)
            elif isinstance(content, pathlib.PurePath):
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
                tar.addfile(member)
            else:
                content = content if isinstance(content, bytes) else content.encode()
                member.size = len(content)
                member.mode = 0o755 if content.startswith((b"#!", b"\x7fELF")) else 0o644
                tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def busybox_root():
    program = pathlib.Path(shutil.which("busybox"))
    folders = "bin/ etc/ home/ home/dev/ root/ tmp/ usr/ usr/bin/ var/".split()
    files = dict.fromkeys(folders)
    for applet in [*run(program, "--list").split(), "../usr/bin/env"]:
        files[os.path.normpath(f"bin/{applet}")] = pathlib.PurePath("/bin/busybox")
    files["bin/busybox"] = program.read_bytes()
    files["etc/passwd"] = "root:x:0:0:root:/root:/bin/sh\ndev:x:1234:1234::/home/dev:/bin/sh\n"
    files["etc/group"] = "root:x:0:\ndev:x:1234:\n"
    return archive(files, {"home/dev/": 1234})


class Registry:
    """Content is written straight into the registry's storage, which it reads at each request."""

    def __init__(self, host, folder):
        self.host, self.log = host, folder / "log"
        self.storage = folder / "docker/registry/v2"

    def requests(self):
        """Each request so far, as "METHOD /PATH". A request is logged just after its answer."""
        return re.findall(r'"([A-Z]+ /\S*) HTTP/[\d.]+" \d+', self.log.read_text())

    def write(self, path, content):
        (self.storage / path).parent.mkdir(parents=True, exist_ok=True)
        (self.storage / path).write_bytes(content)

    def add_blob(self, name, kind, content, links="_layers"):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        whole = digest(content)
        number = whole.removeprefix("sha256:")
        self.write(f"blobs/sha256/{number[:2]}/{number}/data", content)
        self.write(f"repositories/{name}/{links}/sha256/{number}/link", whole.encode())
        return {"mediaType": kind, "digest": whole, "size": len(content)}

    def add_manifest(self, name, tags, **parts):
        kind = f"{OCI}.manifest.v1+json"
        manifest = {"schemaVersion": 2, "mediaType": kind, **parts}
        link = self.add_blob(name, kind, manifest, "_manifests/revisions")["digest"]
        for tag in tags:
            self.write(f"repositories/{name}/_manifests/tags/{tag}/current/link", link.encode())
        return f"{self.host}/{name}:{tags[0]}"

    def add_image(self, name, *layers, tag="latest", **config):
        """Layers are tar files, plain or gzipped, the lowest first. `config` has the image's User,
        Env, Cmd, Labels and so on. Gives the image's reference."""
        packed = [one if one[:2] == b"\x1f\x8b" else gzip.compress(one, mtime=0) for one in layers]
        about = {
            "architecture": "amd64",
            "os": "linux",
            "config": {"Env": [PATH], "Cmd": ["sh"], **config},
            "rootfs": {"type": "layers", "diff_ids": [digest(gzip.decompress(p)) for p in packed]},
        }
        return self.add_manifest(
            name,
            [tag],
            config=self.add_blob(name, f"{OCI}.config.v1+json", about),
            layers=[self.add_blob(name, f"{OCI}.layer.v1.tar+gzip", one) for one in packed],
        )

    def add_feature(self, feature, script, **about):
        """Version 1.0.0, with `script` as its install.sh. Gives the feature's reference."""
        name, kind = f"features/{feature}", "application/vnd.devcontainers"
        about = json.dumps({"id": feature, "version": "1.0.0", "name": feature, **about})
        packed = archive({"./devcontainer-feature.json": about, "./install.sh": script})
        layer = self.add_blob(name, f"{kind}.layer.v1+tar", packed)
        title = {"org.opencontainers.image.title": f"devcontainer-feature-{feature}.tgz"}
        return self.add_manifest(
            name,
            ["1", "1.0", "1.0.0", "latest"],
            config=self.add_blob(name, kind, {}),
            layers=[{**layer, "annotations": title}],
            annotations={"dev.containers.metadata": about},
        )

    def stock(self, layer):
        self.add_image("busybox", busybox_root())
        options = {"greeting": {"type": "string", "default": "hello"}}
        self.add_feature("hello", HELLO, options=options, containerEnv={"HELLO_FEATURE": "1"})
        if layer is None:
            return
        root = layer.read_bytes()
        self.add_image("debian", root, Cmd=["bash"])
        # In Debian the server is one more name of a program that comes with the client.
        server = {"data/": None, "usr/bin/redis-server": pathlib.PurePath("redis-check-rdb")}
        with tarfile.open(layer) as tar:
            accounts = tar.extractfile("./etc/passwd").read().decode()
        owner = int(re.search(r"^redis:x:(\d+)", accounts, re.M)[1])
        self.add_image(
            "redis",
            root,
            archive(server, {"data/": owner}),
            User="redis",
            WorkingDir="/data",
            Volumes={"/data": {}},
            ExposedPorts={"6379/tcp": {}},
            Cmd=["redis-server", "--protected-mode", "no", "--appendonly", "yes"],
        )


def bcrypt(password):
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(password.encode(), b"$2b$04$" + b"." * 22).decode()


@contextlib.contextmanager
def serve(internet, layer=None, password=None):
    """Runs a registry in `internet`, with a certificate from its CA."""
    host = PRIVATE if password else HOST
    address = ADDRESSES[host]
    with contextlib.ExitStack() as undo:
        folder = pathlib.Path(undo.enter_context(tempfile.TemporaryDirectory()))
        registry = Registry(host, folder)
        registry.stock(layer)
        request = f"""openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256
            -subj /CN={host} -keyout key.pem -out cert.pem -addext basicConstraints=CA:FALSE
            -addext subjectAltName=DNS:{host}"""
        signer = "-CA", internet.ca, "-CAkey", internet.ca.with_name("ca.key")
        run(*request.split(), *signer, cwd=folder)
        tls = {"certificate": "cert.pem", "key": "key.pem"}
        config = {
            "version": "0.1",
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": str(folder)}},
            "http": {"addr": f"{address}:443", "tls": tls},
        }
        if password:
            (folder / "logins").write_text(f"{USER}:{bcrypt(password)}\n")
            config["auth"] = {"htpasswd": {"realm": host, "path": "logins"}}
        (folder / "config").write_text(json.dumps(config))

        run("ip", "address", "replace", address, "dev", "lo")
        undo.enter_context(unittest.mock.patch.dict(NAMES, {host: address}))
        log = undo.enter_context(open(registry.log, "w"))
        command = ["docker-registry", "serve", "config"]
        server = undo.enter_context(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))
        undo.callback(server.kill)

        def is_listening():
            assert server.poll() is None, registry.log.read_text()
            with socket.socket() as probe:
                return probe.connect_ex((address, 443)) == 0

        wait_until(is_listening)
        yield registry


def install_docker(user, agent):
    """Builds the layer that the agent's containers rest on, which needs the host's mirrors. The
    start then fails, since it may pull nothing."""
    if not (user.data / f"projects/{agent}+docker.json").exists():
        flags = "--share", "none", "--image", "denied.test/x", "--deny", "denied.test"
        said = user.run("start", agent, *flags, "--", "true", status=125, timeout=3600).stderr
        assert "pulling denied.test/x failed" in said, said
