"""JSON that doesn't parse, to and from a token endpoint. There is no VM and no network: the test
stands in for the guest, the gateway and the server, over socket pairs to a real injector."""

import http.client
import json
import os
import shutil
import socket
import ssl

import pytest

HOST = "auth.test"
TOKEN = "sk-ant-ort01-madeUp0123456789madeUp0123456789"
SIGN_IN = b'{"grant_type": "authorization_code", "code": "1"}'
FLAWS = {
    "invalid UTF-8": b'"\xff"',
    "NUL": b'"\\u0000"',
    "half a surrogate": b'"\\ud800"',
    "big number": b"9" * 30,
    "deep": b"[" * 40 + b"]" * 40,
}


def send(channel, message, *fds):
    with open(os.memfd_create("message"), "w+") as text:
        json.dump(message, text)
        text.flush()
        socket.send_fds(channel, [b"m"], [text.fileno(), *fds])


def receive(channel):
    text, *fds = socket.recv_fds(channel, 1, 2)[1]
    with open(text, "rb") as file:
        return json.loads(os.pread(file.fileno(), 1 << 20, 0)), fds


class Injector:
    def __init__(self, folder, control, gateway):
        self.folder, self.control, self.gateway = folder, control, gateway
        self.pem = folder / "both.pem"
        account = {"agent": "a", "url": f"https://{HOST}/token", "allow": [], "signs_in": True}
        network = {"amend": False, "quota": 0, "secrets": [], "files": [], "env": []}
        network.update(rules=[dict(rule=HOST, written=HOST, deny=False, trusted=False)])
        network.update(watched=[{"host": HOST, "port": 443}], keys="no-foreign")
        network.update(authority=self.pem.read_text(), account={**account, "generation": 0})
        send(control, network)
        assert receive(control)[0] == {}

    def grant(self, request, reply=None, status=200):
        """The status and body that the guest gets. Without a reply, no server is there."""
        ours, theirs = socket.socketpair()
        with theirs:
            send(self.gateway, {"host": HOST, "port": 443}, theirs.fileno())
        ours.settimeout(60)
        guest = http.client.HTTPConnection(HOST)
        trust = ssl.create_default_context(cafile=self.pem)
        with trust.wrap_socket(ours, server_hostname=HOST) as guest.sock:
            guest.request("POST", "/token", request)
            if reply is not None:
                self.serve(reply, status)
            response = guest.getresponse()
            return response.status, response.read().decode()

    def serve(self, reply, status):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.pem)
        stream = socket.socket(fileno=receive(self.gateway)[1][0])
        stream.settimeout(60)
        with context.wrap_socket(stream, server_side=True) as server, server.makefile("rb") as file:
            file.readline()
            file.read(int(http.client.parse_headers(file)["Content-Length"]))
            server.sendall(b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n" % (status, len(reply)))
            server.sendall(reply)


@pytest.fixture
def injector(fresh, namespaces):
    folder = fresh.mkdir(fresh.top / "injector")
    shutil.copy(fresh.checkout / "build/vmctl/vmctl-injector", folder)
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout - -out -"
    names = ["-subj", "/CN=server", "-addext", f"subjectAltName=DNS:{HOST}"]
    (folder / "both.pem").write_text(fresh.finish(fresh.popen([*new.split(), *names])).stdout)
    (control, fd3), (gateway, fd4) = (socket.socketpair(type=socket.SOCK_SEQPACKET) for _ in "ab")
    jail = ["bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", "--dev", "/dev"]
    jail += ["--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64"]
    jail += ["--bind", folder, "/login", "--ro-bind", folder / "both.pem", "/cas.pem"]
    jail += ["/usr/bin/sh", "-c", "exec /login/vmctl-injector 3<&0 4<&1"]
    with fd3, fd4:
        process = fresh.popen(jail, stdin=fd3, stdout=fd4)
    with control, gateway:
        control.settimeout(60)
        gateway.settimeout(60)
        yield Injector(folder, control, gateway)
    assert fresh.finish(process, timeout=60).returncode == 0


def flawed(flaw, field):
    """Read as a form, it would have that field, and the token in the name of another."""
    return b'{"refresh_token": "%s", "url": "?a=b&%s&c=", "x": %s}' % (TOKEN.encode(), field, flaw)


def test_a_sound_reply_passes_with_stand_ins_even_if_it_repeats_a_key(injector):
    reply = b'{"access_token": "%s-1", "access_token": "%s-2"}' % ((TOKEN.encode(),) * 2)
    status, body = injector.grant(SIGN_IN, reply)
    assert status == 200 and "vmctllogin" in body and "madeUp" not in body
    stored = json.loads((injector.folder / "login.json").read_text())
    assert stored["tokens"] == {"accesstoken": TOKEN + "-2"}


@pytest.mark.parametrize("flaw", FLAWS.values(), ids=FLAWS)
def test_what_does_not_parse_passes_in_neither_direction(injector, flaw):
    status, body = injector.grant(SIGN_IN, flawed(flaw, b"access_token=a"))
    assert status == 502 and "madeUp" not in body
    assert injector.grant(SIGN_IN, flawed(flaw, b"error=a"), 400) == (400, "{}")
    assert injector.grant(flawed(flaw, b"grant_type=password"))[0] == 403
    assert not (injector.folder / "login.json").exists()
