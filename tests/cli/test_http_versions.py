"""HTTP/1 and HTTP/2 on either side of inspection, with real clients and servers and no VM."""

import concurrent.futures
import hashlib
import json
import os
import subprocess

import grpc
import pytest

import streams
from harness import peak_memory, processes, wait_until
from internet import API, IMPOSTOR
from streams import HTTP1, HTTP2, PLAIN_HTTP2

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
SHORT = "hunter2-hunter2"
GRPC, PLAIN_GRPC = 8010, 8011
CURL = "curl", "-sS", "--max-time", "100"
PAIRS = [(version, port) for version in ("--http1.1", "--http2") for port in (HTTP1, HTTP2)]
each_pair = pytest.mark.parametrize("version, port", PAIRS)


@pytest.fixture(scope="module")
def service(servers):
    with streams.serving(servers) as requests:
        yield requests


@pytest.fixture
def guest(fresh, wire, service):
    service.clear()
    before = processes(fresh.account.uid)
    hosts = f"api.test,api.test:{HTTP1},api.test:{HTTP2},{IMPOSTOR}"
    guest = wire(f"secret=KEY@{hosts}", f"allow=other.test:{PLAIN_HTTP2}/**", KEY=KEY)
    guest.injector = guest.user.find_process("vmctl-injector", before)
    guest.key = f"-HX-Key: {guest.env['KEY']}"
    return guest


@each_pair
def test_bodies_trailers_and_the_key_pass_in_each_pair_of_versions(guest, service, version, port):
    data = os.urandom(5_000_000)
    (guest.home / "sent").write_bytes(data)
    for how in ["--data-binary", "@sent"], ["-T", "-"]:
        flags = "-o", "got", "-D", "-", "-w", "%{http_version}", "-b", "a=1", guest.key, version
        url = f"https://api.test:{port}/echo"
        head = guest.run(*CURL, *how, *flags, url, data=data).stdout
        assert hashlib.md5((guest.home / "got").read_bytes()).digest() == hashlib.md5(data).digest()
        assert head.endswith(version[6:]) and f"x-key: {guest.env['KEY']}" in head
    wait_until(lambda: len(service) == 2)
    assert {each["httpVersion"] for each in service} == {"1.1" if port == HTTP1 else "2.0"}
    assert {each["headers"]["x-key"] for each in service} == {KEY}


DUPLEX = """
const [version, port] = process.argv.slice(1), words = ["one\\n", "two\\n", "three\\n"]
const trailers = {"x-sum": "7", authorization: "another's"}
const talk = (request, response, end) => response.on("data", word => {
    process.stdout.write(word)
    words.length ? request.write(words.shift()) : end()
})
let request
if (version == "http2") {
    const session = require("http2").connect(`https://api.test:${port}`)
    request = session.request({":method": "POST", ":path": "/echo"}, {waitForTrailers: true})
    request.on("wantTrailers", () => request.sendTrailers(trailers))
    request.on("trailers", got => console.log(got["x-sum"])).on("close", () => session.close())
    talk(request, request, () => request.end())
} else {
    request = require("https").request(`https://api.test:${port}/echo`, {method: "POST"}, reply =>
        talk(request, reply, () => (request.addTrailers(trailers), request.end()))
            .on("end", () => console.log(reply.trailers["x-sum"])))
}
request.write(words.shift())
"""


@each_pair
def test_both_bodies_stream_at_once_and_a_trailer_brings_no_credential(guest, version, port):
    assert guest.run("node", "-e", DUPLEX, version[2:], str(port)).stdout == "one\ntwo\nthree\n7\n"


def test_http2_without_tls_stays_that(guest, service):
    url = f"http://other.test:{PLAIN_HTTP2}/x"
    assert guest.run(*CURL, "--http2-prior-knowledge", url).stdout == "ok\n"
    assert [entry["path"] for entry in guest.log("http")] == ["/x"]


@each_pair
def test_many_requests_share_connections(guest, version, port):
    urls = f"https://api.test:{port}/[1-300]"
    assert guest.run(*CURL, version, "-Z", "--parallel-max", "5", urls).stdout == "ok\n" * 300
    assert guest.run(*CURL, version, "-I", urls.replace("300", "3")).stdout.count(" 200") == 3


@each_pair
def test_a_response_that_breaks_off_does_not_look_whole(guest, version, port):
    result = guest.run(*CURL, version, f"https://api.test:{port}/broken", status=None)
    assert result.returncode != 0
    assert "broke off" in guest.log("http")[-1]["reason"]


@each_pair
def test_an_early_answer_to_an_upload_arrives(guest, version, port):
    upload = "--data-binary", "@-", "-HExpect:", f"https://api.test:{port}/early"
    assert guest.run(*CURL, version, *upload, data=bytes(8_000_000)).stdout == "too large"


@pytest.mark.parametrize("port", [HTTP1, HTTP2])
def test_only_a_read_is_sent_again_when_an_old_connection_closes(guest, service, port):
    url = f"https://api.test:{port}/once"
    assert guest.run(*CURL, url, url).stdout == "freshfresh"
    assert "no response from api.test" in guest.run(*CURL, "-d", "x", url).stdout
    wait_until(lambda: service[-1]["method"] == "POST")
    assert [each["method"] for each in service] == ["GET", "GET", "GET", "POST"]


def settle(measure):
    """Gives the value of `measure` once that has stopped growing."""
    values = [0, 0]
    wait_until(lambda: values.append(measure()) or 0 < values[-1] == values[-2] == values[-3])
    return values[-1]


@each_pair
def test_memory_stays_bounded_when_either_side_stops_reading(guest, version, port):
    place = f"https://api.test:{port}"

    def poured():
        return int(guest.run(*CURL, f"{place}/poured").stdout)

    start, before = poured(), peak_memory(guest.injector)
    with open("/dev/zero") as zeros:
        clients = [
            guest.spawn(*CURL, version, f"{place}/endless"),
            guest.spawn(*CURL, version, "-T", "-", f"{place}/deaf", stdin=zeros),
        ]
    io = f"/proc/{clients[1].pid}/io"
    assert settle(lambda: poured() - start) < 100 << 20
    assert settle(lambda: int(open(io).read().split()[1])) < 100 << 20
    assert peak_memory(guest.injector) - before < 24 << 20
    for client in clients:
        client.kill()
        client.communicate()


WEBSOCKET = """
import os, socket, ssl, sys
sock = ssl.create_default_context().wrap_socket(
    socket.create_connection(("api.test", 443)), server_hostname="api.test")
stream = sock.makefile("rb")
sock.sendall(b"GET /socket HTTP/1.1\\r\\nHost: api.test\\r\\nUpgrade: websocket\\r\\n"
    b"Connection: Upgrade\\r\\nSec-WebSocket-Version: 13\\r\\nX-Key: %s\\r\\n"
    b"Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\\r\\n\\r\\n" % os.environb[b"KEY"])
print(list(iter(stream.readline, b"\\r\\n"))[0].split()[1].decode())
for word in b"one", b"two":
    sock.sendall(bytes([0x81, 0x83, 0, 0, 0, 0]) + word)
    print(stream.read(stream.read(2)[1]).decode())
sock.settimeout(2)
try:
    for count in range(10000):
        sock.sendall(bytes([0x81, 0xFE, 0xF0, 0, 0, 0, 0, 0]) + b"x" * 0xF000)
except TimeoutError:
    print("stalled")
"""


def test_a_websocket_gets_the_key_never_returns_it_and_stalls_unread(guest, servers):
    before, stand_in = peak_memory(guest.injector), guest.env["KEY"]
    lines = guest.run("python3", "-c", WEBSOCKET).stdout.splitlines()
    assert lines == ["101", f"one {stand_in}", f"two {stand_in}", "stalled"]
    assert servers.calls[-1].headers["X-Key"] == KEY
    assert peak_memory(guest.injector) - before < 24 << 20


def chat(words, context):
    key = dict(context.invocation_metadata())["x-key"]
    if key not in (KEY, SHORT):
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "who are you?")
    for word in words:
        yield key.encode() + b" " + word
    context.set_trailing_metadata([("x-bye", key)])


@pytest.fixture(scope="module")
def grpc_server(servers):
    pair = [(servers.ca.parent / name).read_bytes() for name in ("key.pem", "cert.pem")]
    methods = dict.fromkeys(["Chat", "Drop"], grpc.stream_stream_rpc_method_handler(chat))
    handler = grpc.method_handlers_generic_handler("t.T", methods)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        server = grpc.server(pool, [handler])
        server.add_secure_port(f"{API}:{GRPC}", grpc.ssl_server_credentials([pair]))
        server.add_insecure_port(f"127.0.0.1:{PLAIN_GRPC}")
        server.start()
        yield
        server.stop(0).wait()


# Each word is sent only once the one before has come back, and ends as the key begins.
GRPC_CLIENT = """
import grpc, json, os, queue, sys
place, key = sys.argv[1], [("x-key", os.environ["KEY"])]
channel = (grpc.insecure_channel(place) if "internal" in place
    else grpc.secure_channel(place, grpc.ssl_channel_credentials()))
words = queue.Queue()
call = channel.stream_stream("/t.T/Chat")(iter(words.get, None), metadata=key, timeout=100)
said = [words.put(word) or next(call).decode()[:60] for word in (b"s", b"h", b"x" * 2_000_000)]
words.put(None)
said += [list(call), dict(call.trailing_metadata())["x-bye"]]
for method, metadata in ("Chat", [("x-key", "")]), ("Drop", key):
    failed = channel.stream_stream(f"/t.T/{method}")(iter([]), metadata=metadata, timeout=100)
    said.append(f"{failed.code().name}: {failed.details()}")
print(json.dumps(said))
"""


@pytest.mark.parametrize(
    "place, key", [(f"api.test:{GRPC}", KEY), (f"host.internal:{PLAIN_GRPC}", SHORT)]
)
def test_grpc_streams_both_ways_with_a_secret(wire, grpc_server, place, key):
    guest = wire(f"secret=KEY@{place}", f"deny={place}/t.T/Drop", KEY=key)
    *echoes, rest, bye, by_server, by_rule = json.loads(
        guest.run("/usr/bin/python3", "-c", GRPC_CLIENT, place).stdout
    )
    stand_in = guest.env["KEY"][: len(key)]
    assert echoes == [f"{stand_in} {word}"[:60] for word in ("s", "h", "x" * 60)]
    assert (rest, bye, by_server) == ([], stand_in, "UNAUTHENTICATED: who are you?")
    assert by_rule.startswith(f"PERMISSION_DENIED: vmctl refused POST {place}/t.T/Drop")


@pytest.mark.parametrize(
    "url, reason",
    [
        (f"https://{IMPOSTOR}/", "doesn't trust its certificate"),
        ("https://api.test:8999/", "refused"),
        ("https://nowhere.test/", "does not resolve"),
        ("https://rebound.test/", "127.0.0.1, which is not public; the rule via:127.0.0.1 would"),
    ],
)
def test_a_server_that_is_not_reached_is_explained(wire, url, reason):
    guest = wire("allow=GET *.test", "allow=GET api.test:8999")
    assert reason in guest.run(*CURL, url).stdout
    (entry,) = guest.log("http")
    assert entry["status"] == 502 and reason in entry["reason"]


@pytest.mark.parametrize(
    "client",
    [
        "curl --cacert $0 https://$1/",
        "NODE_EXTRA_CA_CERTS=$0 node -e \"require('https').get('https://$1/')\"",
        "python3 -c \"import ssl, urllib.request as r\n"
        "r.urlopen('https://$1/', context=ssl.create_default_context(cafile='$0'))\"",
    ],
    ids=["curl", "node", "python"],
)
def test_a_client_that_refuses_the_ca_is_logged_with_the_way_out(wire, servers, client):
    guest = wire("allow=GET other.test", "secret=KEY@api.test", KEY=KEY)
    pinned = "sh", "-c", client.replace("--cacert", "--capath /none --cacert"), servers.ca
    for host in "other.test", "api.test":
        assert guest.run(*pinned, host, status=None).returncode != 0
    wait_until(lambda: len(guest.log("http")) == 2)
    by_rule, by_secret = guest.log("http")
    assert "may not trust the session's CA" in by_rule["reason"]
    assert "has a secret" in by_secret["reason"] and "fix" not in by_secret
    guest.amend(f"allow {by_rule['fix']}")
    guest.run(*pinned, "other.test", stdout=subprocess.DEVNULL)


def test_the_log_says_why_a_key_did_not_go_in(wire):
    guest = wire("secret=KEY@api.test", "allow=GET other.test", KEY=KEY)
    guest.sh(
        """curl -sS https://api.test/x?key=$KEY https://api.test/x/$KEY
        curl -sS -d token=$KEY https://api.test/x
        curl -sS -u me:$KEY http://api.test/x https://other.test/x
        curl -sS -H "X-Key: $KEY" -d $KEY https://api.test/x?key=$KEY"""
    )
    only_headers = "the stand-in for KEY was in the request's %s, and a key goes only into headers"
    assert [entry.get("notice") for entry in guest.log("http")] == [
        *(only_headers % place for place in ("query", "path", "body")),
        "KEY is never sent over plain HTTP",
        "KEY goes only to api.test",
        None,
    ]
