"""A web service that wants a key. It records each call, and misbehaves on request."""

import base64
import collections
import hashlib
import http.server
import io
import json
import re
import secrets
import tarfile
import threading
import time
import urllib.parse

Call = collections.namedtuple("Call", "method host path headers body")

TOGETHER = threading.Barrier(10)
PACKAGE_CODE = "module.exports = 'private'\n"


def accept_websocket(handler):
    handler.close_connection = True
    key = handler.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
    handler.wfile.write(
        b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        b"Sec-WebSocket-Accept: %s\r\n\r\n" % accept
    )


def receive_message(handler):
    """None once the peer closes."""
    head = handler.rfile.read(2)
    if len(head) < 2 or head[0] & 15 == 8:
        return None
    size = head[1] & 127
    if size > 125:
        size = int.from_bytes(handler.rfile.read(2 if size == 126 else 8), "big")
    mask = handler.rfile.read(4)
    text = bytes(byte ^ mask[at % 4] for at, byte in enumerate(handler.rfile.read(size)))
    return receive_message(handler) if head[0] & 8 else text


def send_message(handler, text):
    size = bytes([len(text)]) if len(text) < 126 else b"\x7e" + len(text).to_bytes(2, "big")
    handler.wfile.write(b"\x81" + size + text)


class Api(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = [None]
        while chunks[-1] != b"":
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(chunks[1:])

    def handle_call(self):
        self.body = self.read_body()
        self.key = self.headers["X-Key"] or self.headers["Authorization"] or ""
        call = Call(self.command, self.headers["Host"], self.path, self.headers, self.body)
        self.server.internet.calls.append(call)
        if not self.is_turned_away():
            first = re.split("[/?:]", self.path)[1].replace("-", "_")
            getattr(self, f"serve_{first}", self.serve_other)()

    def is_turned_away(self):
        return False

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_MOVE = handle_call

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body if self.command != "HEAD" else b"")

    def stream(self, chunks):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def serve_other(self):
        self.reply(b"ok\n")

    def serve_registry(self):
        """An npm registry that has every package, for the login that the test has set."""
        host, name = self.headers["Host"], urllib.parse.unquote(self.path).split("/", 2)[2]
        about = {"name": name.removesuffix("/-/1.tgz"), "version": "1.0.0"}
        if self.key != self.server.internet.registry_logins[host]:
            return self.reply({"error": "who are you?"}, 401)
        if not name.endswith(".tgz"):
            about["dist"] = {"tarball": f"https://{host}/registry/{name}/-/1.tgz"}
            return self.reply({"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": about}})
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for file, text in {"package.json": json.dumps(about), "index.js": PACKAGE_CODE}.items():
                member = tarfile.TarInfo(f"package/{file}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        self.reply(packed.getvalue())

    def serve_body(self):
        self.reply(self.body)

    def serve_echo(self):
        self.reply(f"bad key {self.key}\n".encode(), 401, Echo=self.key)

    def serve_auth(self):
        """As a Docker registry does, for anyone."""
        token = secrets.token_hex()
        self.reply({"token": token}, **{"Set-Cookie": f"id={token}; Path=/"})

    def serve_lfs(self):
        header = {"Authorization": f"RemoteAuth {secrets.token_hex()}"}
        body = {"objects": [{"actions": {"upload": {"href": "/lfs-object", "header": header}}}]}
        self.reply(body, **{"Content-Type": "application/vnd.git-lfs+json"})

    def serve_drip(self):
        """The key a byte at a time, and slower than the gateway waits for a word's end."""
        pauses = [0.15] * 4 + [0] * len(self.key)
        text = zip(self.key + "\n", pauses)
        self.stream(time.sleep(pause) or letter.encode() for letter, pause in text)

    def serve_away(self):
        self.reply(b"", 302, Location="https://other.test/landed")

    def paced(self, count, text):
        """Each waits for the test, so one that is held back would never arrive."""
        for number in range(count):
            self.server.internet.next_event.acquire()
            yield b"data: %d%s\n\n" % (number, text)

    def serve_events(self):
        self.stream(self.paced(3, b""))

    def serve_paced(self):
        self.stream(self.paced(300, b" word" * 30))

    def serve_together(self):
        """Ends only once ten are under way."""

        def events():
            yield b"begun\n"
            TOGETHER.wait(100)
            yield b"ended\n"

        self.stream(events())

    def serve_slow(self):
        time.sleep(70)
        self.reply(b"at last\n")

    def serve_socket(self):
        accept_websocket(self)
        while (text := receive_message(self)) is not None:
            send_message(self, text + b" " + self.key.encode())
