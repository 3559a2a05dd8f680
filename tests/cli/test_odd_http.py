"""Clients and servers that stray from the usual, through inspection and with no VM."""

import socketserver
import threading

import pytest

import streams
from internet import API, Server

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
CURL = "curl", "-sS", "--max-time", "60"
PORT = 8080
OK = b"HTTP/1.1 200 OK\r\n"
HELLO = b"Content-Length: 5\r\n\r\nhello"


class Canned(socketserver.StreamRequestHandler):
    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(self.server.reply)


@pytest.fixture
def answer(wire, servers):
    """Gives what curl makes of a reply. The server closes after it, without a word to TLS."""
    server = Server(servers, API, PORT, Canned, servers.https.tls)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    guest = wire(f"secret=KEY@api.test:{PORT}", KEY=KEY)

    def answer(reply, *flags):
        server.reply = reply
        return guest.run(*CURL, *flags, f"https://api.test:{PORT}/").stdout

    yield answer
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("version", ["--http1.0", "--http1.1", "--http2"])
def test_a_response_that_clients_take_passes(answer, version):
    for reply in [
        OK + b"Content-Length: 5\r\n" + HELLO,
        OK + b"Content-Length: 5, 5\r\n\r\nhello",
        OK + b"X-Folded: a\r\n b\r\nno colon\r\nContent-Type:\r\n" + HELLO,
        OK + b'Transfer-Encoding: chunked\r\n\r\n5 ;a="b"\r\nhello\r\n0\r\n\r\n',
        OK + HELLO + b"\r\n",
        b"HTTP/1.0 200\nServer: old\n\nhello",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 999 Odd\r\n" + HELLO,
    ]:
        assert answer(reply, version) == "hello", reply
    assert answer(b"HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n", version) == ""
    assert "not one number" in answer(OK + b"Content-Length: 4\r\n" + HELLO, version)


def test_a_key_is_found_across_what_only_claims_to_be_two_messages(answer):
    body = b"\0\0\0\0\x10" + KEY.encode()
    shown = answer(OK + b"Content-Type: application/grpc\r\n\r\n" + body)
    assert len(shown) == len(body) and KEY not in shown


@pytest.fixture(scope="module")
def service(servers):
    with streams.serving(servers):
        yield


def test_a_request_for_an_upgrade_that_is_not_passed_on_is_whole(wire, service):
    guest = wire(f"allow=GET api.test:{streams.HTTP2}")
    upgrade = "--http1.1", "-HConnection: Upgrade", "-HUpgrade: h2c"
    assert guest.run(*CURL, *upgrade, f"https://api.test:{streams.HTTP2}/x").stdout == "ok\n"


def test_a_large_upload_that_the_server_refused_unread_is_sent_again(wire, service):
    guest = wire(f"allow=POST api.test:{streams.HTTP2}")
    url = f"https://api.test:{streams.HTTP2}/refuse"
    result = guest.run(*CURL, "--data-binary", "@-", url, url, data=bytes(1_000_000))
    assert result.stdout == "1000000\n" * 2


def test_a_server_that_wants_a_second_handshake_is_not_waited_for(wire, service):
    guest = wire(f"allow=GET api.test:{streams.TLS12}")
    place = f"https://api.test:{streams.TLS12}"
    assert guest.run(*CURL, f"{place}/x").stdout == "ok\n"
    assert "its TLS failed" in guest.run(*CURL, f"{place}/renegotiate").stdout


RAW = """
import socket, sys
server = socket.create_connection(("api.test", 80))
server.sendall(sys.stdin.buffer.read())
print(server.recv(65536).split()[1].decode())
"""


@pytest.mark.parametrize(
    "path, fields, status",
    [
        (b"/a/x", b"a:\r\n" * 15_000, 400),
        (b"/a/x" + "\u0301\u0316".encode() * 15_000, b"", 403),
        (b"/a/\xff", b"", 403),
        (b"/b/" + "\u20ac".encode() * 200, b"", 403),
    ],
    ids=["tiny fields", "marks to sort", "no UTF-8", "cut in a letter"],
)
def test_a_head_that_is_costly_to_hold_or_log_is_refused_and_logged(wire, path, fields, status):
    guest = wire("allow=GET api.test/a/**")
    request = b"GET %s HTTP/1.1\r\nHost: api.test\r\n%s\r\n" % (path, fields)
    assert int(guest.run("python3", "-c", RAW, data=request).stdout) == status
    assert [entry["refused"] for entry in guest.log("http")] == [True]


def test_a_client_that_ends_its_upload_at_a_refusal_is_not_called_malformed(wire):
    guest = wire("allow=GET api.test")
    guest.run(*CURL, "--http2", "--data-binary", "@-", "https://api.test/x", data=bytes(8_000_000))
    assert [entry["reason"] for entry in guest.log("http")] == ["no rule allows it"]


def test_a_server_that_asks_for_http1_gets_it(wire, service):
    guest = wire(f"allow=GET api.test:{streams.EITHER}")
    url = f"https://api.test:{streams.EITHER}/old"
    assert guest.run(*CURL, url, url).stdout == "1.11.1"
