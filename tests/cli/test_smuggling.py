"""Requests that are built to be read differently by two parsers. The server here keeps the raw
bytes, so nothing depends on how it would read them."""

import base64
import random
import re
import socketserver
import threading

import hpack
import pytest
from hyperframe import frame

from harness import wait_until
from internet import API, Server

PORT = 8080
HOST = b"Host: api.test\r\n"
HIDDEN = b"DELETE /secret HTTP/1.1\r\n" + HOST + b"\r\n"
POST = b"POST /ok HTTP/1.1\r\n" + HOST
CHUNKED = b"Transfer-Encoding: chunked\r\n"
LENGTH = b"Content-Length: %d\r\n" % len(HIDDEN)
END = b"0\r\n\r\n"

TRICKS = [
    POST + b"Content-Length: %d\r\n" % len(END + HIDDEN) + CHUNKED + b"\r\n" + END + HIDDEN,
    POST + b"Content-Length: 4\r\n" + CHUNKED + b"\r\n%x\r\n%s\r\n" % (len(HIDDEN), HIDDEN) + END,
    POST + b"Content-Length: 0\r\n" + LENGTH + b"\r\n" + HIDDEN,
    POST + LENGTH + b"Content-Length: 0\r\n\r\n" + HIDDEN,
    *(
        POST + b"Content-Length:%s\r\n\r\n" % (form % len(HIDDEN)) + HIDDEN
        for form in (b" +%d", b" 0x%x", b" %d, 0", b"\r\n %d", b" 0 %d", b" -%d", b" %de0")
    ),
    POST + b"Content-Length: %d\r\n\r\n" % (len(HIDDEN) + (1 << 64)) + HIDDEN,
    *(
        POST + b"Content-Length: %d\r\n" % len(END + HIDDEN) + field + b"\r\n" + END + HIDDEN
        for field in (
            b"Transfer-Encoding : chunked\r\n",
            b" Transfer-Encoding: chunked\r\n",
            b"Transfer-Encoding:\r\n chunked\r\n",
            b"Transfer-Encoding: xchunked\r\n",
            b"Transfer-Encoding:\x0bchunked\r\n",
            b"X: a\nTransfer-Encoding: chunked\r\n",
            b"X: a\rTransfer-Encoding: chunked\r\n",
            b"X: a\0\r\nTransfer-Encoding: chunked\r\n",
        )
    ),
    *(
        POST + b"Transfer-Encoding: %s\r\n\r\n" % coding + END + HIDDEN
        for coding in (b"chunked, identity", b"identity", b"gzip, chunked", b'"chunked"')
    ),
    *(
        POST + CHUNKED + b"\r\n" + chunk + END + HIDDEN
        for chunk in (
            b"2;\nxx\r\n45\r\n",
            b'1;a="\r\nx\r\n',
            b"1\nx\n",
            b"1\r\nxx\r\n",
            b"0x1\r\nx\r\n",
            b"1_0\r\n" + b"x" * 16 + b"\r\n",
            b"10000000000000001\r\nx\r\n",
            b" 1\r\nx\r\n",
        )
    ),
    POST + CHUNKED + b"\r\n0\r\n" + HIDDEN,
    POST.replace(b"1.1", b"1.0") + CHUNKED + b"\r\n" + END + HIDDEN,
    b"GET /ok HTTP/1.1\r\n" + HOST + LENGTH + b"\r\n" + HIDDEN,
    b"GET /ok HTTP/1.1\r\n" + HOST + b"Content_Length: 0\r\n\r\n" + HIDDEN,
    b"GET /ok HTTP/1.1\r\n" + HOST + b"Connection: Upgrade\r\nUpgrade: h2c\r\n\r\n" + HIDDEN,
    POST + b"Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n" + HIDDEN,
    b"CONNECT api.test:8080 HTTP/1.1\r\n" + HOST + b"\r\n" + HIDDEN,
    *(
        b"%s\r\n" % line + HOST + b"\r\n"
        for line in (
            b"GET /secret /ok HTTP/1.1",
            b"GET /secret\t/../ok HTTP/1.1",
            b"GET /secret#/../ok HTTP/1.1",
            b"GET /secret?/../ok HTTP/1.1",
            b"GET /ok HTTP/1.1 /secret HTTP/1.1",
            b"GET http://api.test/secret HTTP/1.1",
            b"GET http://api.test?/ok HTTP/1.1",
            b"GET http://secret.test/ok HTTP/1.1",
            b"GET http://api.test@secret.test/ok HTTP/1.1",
            b"GET @secret.test/ok HTTP/1.1",
            b"GET /ok HTTP/1.1\r\nHost: secret.test",
            b"GET\t/secret HTTP/1.1",
            b"GET /secret",
        )
    ),
]

GET2 = {":method": "GET", ":scheme": "http", ":authority": "api.test", ":path": "/ok"}
POST2 = {**GET2, ":method": "POST"}
TEXT = HIDDEN.decode()
# Each has fields, a body, and trailers.
HTTP2_TRICKS = [
    ({**GET2, ":path": "/ok HTTP/1.1\r\n\r\nGET /secret"}, "", {}),
    ({**GET2, ":path": "/ok?a /secret"}, "", {}),
    ({**GET2, ":path": "/secret#/../ok"}, "", {}),
    ({**GET2, ":scheme": "x", ":path": "http://api.test/secret"}, "", {}),
    ({**GET2, ":method": "GET /secret HTTP/1.1\r\nX:"}, "", {}),
    ({**GET2, ":authority": "api.test\r\n\r\n" + TEXT}, "", {}),
    ({**GET2, ":authority": "secret.test", "host": "api.test"}, "", {}),
    ({**GET2, "host": "secret.test"}, "", {}),
    ({**GET2, "x": "a\r\n\r\n" + TEXT}, "", {}),
    ({**GET2, "x: a\r\n\r\ndelete /secret http/1.1\r\ny": "b"}, "", {}),
    ([*GET2.items(), (":path", "/secret")], "", {}),
    (GET2, TEXT, {}),
    ({**POST2, "content-length": "0"}, TEXT, {}),
    ({**POST2, "content-length": "1"}, "x" + TEXT, {}),
    ({**POST2, "transfer-encoding": "chunked"}, END.decode() + TEXT, {}),
    (POST2, "x", {"x": "a\r\n\r\n" + TEXT}),
    (POST2, "x", {":path": "/secret"}),
    ({":method": "CONNECT", ":authority": "api.test:8080"}, TEXT, {}),
]

# Sends each line's bytes on a connection of their own, which stays open until the input ends.
SEND = """
import base64, socket, ssl, sys
tls, servers = ssl.create_default_context(), []
for line in sys.stdin:
    server = socket.create_connection(("api.test", int(sys.argv[1])))
    servers.append(tls.wrap_socket(server, server_hostname="api.test") if sys.argv[2:] else server)
    servers[-1].sendall(base64.b64decode(line))
    print(flush=True)
"""


class Recorder(socketserver.StreamRequestHandler):
    """The laxest of servers: it answers each head, and takes what follows for the next one."""

    def handle(self):
        seen = bytearray()
        self.server.seen.append(seen)
        for line in self.rfile:
            seen += line
            if line == b"\r\n":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
                if b"Connection: close\r\n" in seen:
                    return


@pytest.fixture
def seen(servers):
    """What came on each connection. Only HTTP/1 is spoken, with TLS on the second port."""
    found = []
    pair = [Server(servers, API, PORT, Recorder)]
    pair += [Server(servers, API, PORT + 1, Recorder, servers.https.tls)]
    for server in pair:
        server.seen = found
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield found
    for server in pair:
        server.shutdown()
        server.server_close()


@pytest.fixture
def send(wire):
    guest = wire(*(f"allow=GET,POST api.test:{port}/ok" for port in (PORT, PORT + 1)))

    def send(streams, *where, refusals):
        """Waits for that many refusals, and then for the answer to an honest request."""
        client = guest.spawn("python3", "-c", SEND, *map(str, where), stdin=-1, bufsize=0)
        for stream in streams:
            client.stdin.write(base64.b64encode(stream) + b"\n")
            assert client.stdout.readline()
        wait_until(lambda: sum("refused" in entry for entry in guest.log("http")) >= refusals)
        guest.run("curl", "-sSf", f"https://api.test:{PORT + 1}/ok")
        guest.user.finish(client)

    return send


def as_http2(fields, body, trailers):
    encoder = hpack.Encoder()
    pairs = list(fields.items() if isinstance(fields, dict) else fields)
    frames = [frame.HeadersFrame(1, encoder.encode(pairs), flags=["END_HEADERS"])]
    frames += [frame.DataFrame(1, body.encode())] * bool(body)
    if trailers:
        frames += [frame.HeadersFrame(1, encoder.encode(trailers), flags=["END_HEADERS"])]
    frames[-1].flags.add("END_STREAM")
    start = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame.SettingsFrame().serialize()
    return start + b"".join(each.serialize() for each in frames)


def assert_only_allowed(seen):
    """Each head is an allowed one, framed in one way and free of what a parser could split at."""
    allowed = rb"(GET|POST) /ok/?(\?[!-\xff]*)? HTTP/1\.1\r\nHost: api\.test:\d+\r\n"
    field = rb"(?!host:)[\w!#$%&'*+.^`|~-]+: [\t -~\x80-\xff]*\r\n"
    for stream in map(bytes, seen):
        for head in stream.split(b"\r\n\r\n")[:-1]:
            assert re.fullmatch(allowed + b"(?i:%s)*" % field, head + b"\r\n"), stream
            assert len(re.findall(rb"(?im)^(content.length|transfer.encoding):", head)) <= 1


def test_no_trick_of_http1_gets_past_a_rule(send, seen):
    send(TRICKS, PORT, refusals=len(TRICKS) - 1)
    assert seen and b"secret" not in b"".join(seen)
    assert_only_allowed(seen)


def test_no_trick_of_http2_gets_past_a_rule(send, seen):
    streams = [as_http2(*trick) for trick in HTTP2_TRICKS]
    send(streams, PORT + 1, "tls", refusals=len(streams) - 1)
    assert seen and b"secret" not in b"".join(seen)
    assert_only_allowed(seen)


def test_nor_does_a_random_mix_of_them(send, seen):
    chance = random.Random(19)
    pieces = [piece for trick in TRICKS for piece in re.split(rb"(?<=[\n ])", trick)]

    def mutate(trick):
        parts = re.split(rb"(?<=[\n ])", trick)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(parts))
            parts[at : at + chance.randint(0, 1)] = chance.choices(pieces, k=chance.randint(0, 1))
        return b"".join(parts)

    send([mutate(chance.choice(TRICKS)) for _ in range(150)], PORT, refusals=100)
    wait_until(lambda: len(seen) > 3)
    assert_only_allowed(seen)
