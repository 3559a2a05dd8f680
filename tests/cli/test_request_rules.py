"""Rules by method and path, with real clients and no VM."""

import gzip
import json
import shlex

import pytest

from harness import wait_until
from internet import ALLOWED, API

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
CURL = "curl", "-sS", "--path-as-is", "--max-time", "60"
WEBSOCKET = [
    "--http1.1",
    *("-HUpgrade: websocket", "-HConnection: Upgrade", "-HSec-WebSocket-Version: 13"),
    "-HSec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==",
]


def ask(guest, request, *flags, **options):
    """Gives the status and the body of "METHOD HOST/PATH"."""
    method, place = request.split()
    url = place if "://" in place else f"https://{place}"
    how = ["-I"] if method == "HEAD" else ["-X", method]
    text = guest.run(*CURL, *how, "-w", "%{http_code}", *flags, url, **options).stdout
    return int(text[-3:]), text[:-3]


def statuses(guest, requests, *flags):
    return {request: ask(guest, request, *flags)[0] for request in requests}


@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
def test_only_what_a_rule_names_reaches_the_server(wire, calls, version):
    guest = wire("allow=GET,HEAD api.test/repos/acme/**", "allow=POST api.test/repos/*/x/issues")
    expected = {
        "GET api.test/repos/acme/x?a=/../b": 200,
        "HEAD api.test/repos/acme": 200,
        "GET http://api.test/repos/acme/plain": 200,
        "POST api.test/repos/other/x/issues": 200,
        "POST api.test/repos/a/b/x/issues": 403,
        "PUT api.test/repos/acme/x": 403,
        "GET api.test/repos/acmey": 403,
        "GET api.test/repos/ACME/x": 403,
        "DELETE http://api.test/repos/acme/plain": 403,
    }
    assert statuses(guest, expected, version) == expected
    assert len(calls) == list(expected.values()).count(200)


def test_a_refusal_says_what_to_run_and_that_mends_it(wire, calls):
    guest = wire("allow=GET api.test")
    status, text = ask(guest, "PUT api.test/it's/a*b", "-d", "x")
    assert status == 403 and "vmctl refused PUT api.test/it's/a*b: no rule allows it" in text
    *command, fix = shlex.split(text.split("computer: ")[1])
    assert command == ["vmctl", "session", "allow", "lone"]
    (entry,) = guest.log("http")
    assert (entry["refused"], entry["status"], entry["fix"]) == (True, 403, fix)
    as_json = json.loads(ask(guest, "PUT api.test/it's/a*b", "--json", "{}")[1])
    assert as_json["error"] == text.strip()
    assert calls == []
    guest.amend(f"allow {fix}")
    assert ask(guest, "PUT api.test/it's/a*b")[0] == 200
    assert ask(guest, "PUT api.test/it's/aXb")[0] == 403


def test_the_server_gets_the_path_that_was_checked(wire, calls):
    guest = wire("allow=GET api.test/a/**", "allow=GET other.test")
    for path in "/b/../a/x", "//a//x", "/%61/./x", "/a/y/%2e%2E/x":
        assert ask(guest, f"GET api.test{path}")[0] == 200
    assert ask(guest, "GET other.test//b/../%2f;x")[0] == 200
    assert [call.path for call in calls] == ["/a/x"] * 4 + ["/b/../%2f;x"]


def test_no_spelling_gets_past_an_allow_or_a_deny(wire, calls):
    guest = wire("allow=api.test/a/**", "allow=other.test", "deny=other.test/b/**")
    paths = r"""/a/../b /a/%2e%2e/b /a/..%2fb /a%2f..%2fb /a/..;/b /a/..\b /a/..%5cb /a//../b
        /a/%252e%252e/b /a/%c0%ae%c0%ae/b /a/%ef%bc%8e%ef%bc%8e/b /a/..%20/b /a/%u002e%u002e/b
        /a/%%32e%%32e/b /../b /B/x /b;x/y /b%2fx /b./x /b%20/x /%62 /b%00 /b%3f /b/ //b"""
    for host in "api.test", "other.test":
        requests = [f"GET {host}{path}" for path in paths.split()]
        assert statuses(guest, requests) == dict.fromkeys(requests, 403)
    assert calls == []
    assert ask(guest, "GET other.test/c/@scope%2fname")[0] == 200


@pytest.mark.parametrize(
    "target, flags",
    [
        ("GET api.test/a", ["-HX-HTTP-Method-Override: DELETE"]),
        ("GET api.test/a", ["-HX_Method_Override: DELETE"]),
        ("GET api.test/a", ["-HX-Original-URL: /b"]),
        ("GET api.test/a", ["-HX-Forwarded-Host: other.test"]),
        ("GET api.test/a", ["-HHost: other.test"]),
        ("GET api.test/a?x=1&%5Fmethod=DELETE", []),
        ("GET api.test/a?$httpMethod=DELETE", []),
        ("GET api.test/a", ["-d", "DELETE /b HTTP/1.1\r\n\r\n"]),
        ("GET api.test/socket", WEBSOCKET),
        ("GET api.test/graphql?query=mutation%7Ba%7D", []),
        ("GET api.test/graphq%6c?query=mutation%7Ba%7D", []),
        ("GET api.test/graphql//.?query=mutation%7Ba%7D", []),
        ("GET api.test/graphql;a?query=mutation%7Ba%7D", []),
        ("GET api.test/a?%20_method=DELETE", []),
        ("GET api.test/a?_method%00a=DELETE", []),
        ("MOVE api.test/a", ["-HDestination: //b/a"]),
        ("get api.test/a", []),
        ("MOVE api.test/a", ["-HDestination: https://api.test/b"]),
        ("MOVE api.test/a", ["-HDestination: /b/../a"]),
    ],
)
def test_what_a_server_could_take_for_another_request_is_refused(wire, calls, target, flags):
    guest = wire("allow=GET api.test", "allow=MOVE api.test/a")
    assert ask(guest, target, *flags)[0] == 403
    assert calls == []
    assert ask(guest, "MOVE api.test/a", "-HDestination: https://api.test/a/")[0] == 200


def test_read_covers_a_post_only_if_its_body_reads(wire, calls):
    guest = wire("allow=READ api.test")
    query = json.dumps({"query": 'query { a(b: "mutation {") }', "variables": {"x": "&query=y"}})
    fetch = b"0014command=ls-refs\n0000"
    for path, body, status, *flags in [
        ("graphql", query, 200),
        ("r/git-upload-pack", gzip.compress(fetch), 200, "-HContent-Encoding: gzip"),
        ("r/git-upload-pack", fetch + bytes(3_000_000), 200),
        ("r/objects/batch", '{"operation": "download", "objects": []}', 200),
        ("graphql", '{"query": "query a { b } mutation c { d }", "operationName": "c"}', 403),
        ("graphql", query + " " * 300_000, 403),
        ("graphql?query=mutation", query, 403),
        ("graphql", query, 403, "-HContent-Encoding: br"),
        ("r/git-upload-pack", '{"private": false}', 403),
        ("r/objects/batch", '{"operation": "upload", "objects": []}', 403),
        ("elsewhere", query, 403),
    ]:
        data = body if isinstance(body, bytes) else body.encode()
        calls.clear()
        flags += "--data-binary", "@-"
        assert ask(guest, f"POST api.test/{path}", *flags, data=data)[0] == status, path
        assert [call.body for call in calls] == [data] * (status == 200)
        assert not any("form" in call.headers["Content-Type"] for call in calls)


def test_a_secrets_allow_yields_to_its_hosts_rules(wire, calls):
    rules = "allow=GET api.test/v1x/**", "deny=DELETE other.test", "allow=GET @public"
    guest = wire("secret=KEY@api.test,other.test", *rules[:2], KEY=KEY)
    expected = {
        "GET api.test/v1x/a": 200,
        "POST api.test/v1x/a": 403,
        "POST http://api.test/v1x/a": 403,
        "POST other.test/a": 200,
        "DELETE other.test/a": 403,
    }
    assert statuses(guest, expected, f"-HX-Key: {guest.env['KEY']}") == expected
    assert [call.headers["X-Key"] for call in calls] == [KEY, KEY]
    # Neither of these is meant to narrow that host.
    guest.amend(f"allow {rules[2][6:]}")
    guest.amend("allow DELETE other.test")
    assert statuses(guest, ["POST other.test/a", "DELETE other.test/a"]) == {
        "POST other.test/a": 200,
        "DELETE other.test/a": 200,
    }


def test_naming_the_host_allows_all_and_ends_inspection(wire, calls):
    guest = wire("allow=GET api.test", "allow=api.test")
    assert ask(guest, "PUT api.test/x")[0] == 200
    assert guest.log("http") == []


def test_a_host_with_only_rules_gets_the_guests_own_credentials(wire, calls):
    guest = wire("allow=GET *.test", "secret=KEY@other.test", KEY=KEY)
    ask(guest, "GET api.test/x", "-HAuthorization: Bearer mine", "-b", "a=b", "--compressed")
    sent = calls[0].headers
    assert (sent["Authorization"], sent["Cookie"]) == ("Bearer mine", "a=b")
    assert "gzip" in sent["Accept-Encoding"]


RUNNING = """
const rl = require("readline").createInterface({input: process.stdin})
rl.on("line", method => fetch("https://api.test/x", {method}).then(
    async reply => console.log((await reply.text(), reply.status)), () => console.log("cut")))
"""


def test_a_rule_holds_at_once_for_a_program_that_is_running(wire, calls):
    guest = wire("allow=api.test")
    node = guest.spawn("node", "-e", RUNNING, stdin=-1, bufsize=0)

    def send(method):
        node.stdin.write(f"{method}\n".encode())
        answer = node.stdout.readline().strip()
        return send(method) if answer == b"cut" else int(answer)

    assert send("POST") == 200
    guest.amend("deny POST api.test")
    assert (send("POST"), send("GET")) == (403, 200)
    guest.amend("allow POST api.test")
    assert send("POST") == 200
    assert [call.method for call in calls] == ["POST", "GET", "POST"]
    assert guest.user.finish(node).returncode == 0


def test_a_new_deny_cuts_a_response_that_is_under_way(wire, servers):
    guest = wire("allow=GET api.test")
    curl = guest.spawn(*CURL, "-N", "https://api.test/events", bufsize=0)
    servers.next_event.release()
    assert curl.stdout.readline() == b"data: 0\n"
    guest.amend("deny api.test/events")
    assert guest.user.finish(curl).returncode != 0
    servers.next_event.release(2)


@pytest.mark.parametrize("greeting", [b"SSH-2.0-x\r\n", b"\x00\x00\x00\x08\x04\xd2\x16/", b""])
def test_nothing_but_http_passes(wire, greeting):
    guest = wire("allow=allowed.test:22", "deny=POST allowed.test")
    client = f"""import socket
server = socket.create_connection(("allowed.test", 22), timeout=60 if {greeting} else 2.5)
server.sendall({greeting})
print(server.makefile().read())"""
    result = guest.run("python3", "-c", client, status=0 if greeting else 1)
    assert "SSH-2.0-test" not in result.stdout
    (entry,) = wait_until(lambda: guest.log("http"))
    assert entry["refused"] and "only well-formed HTTP" in entry["reason"]
    assert entry["rule"] == "POST allowed.test"


def test_an_address_takes_rules_too_and_a_name_is_no_way_around_them(wire, calls):
    guest = wire(f"allow={API}", "allow=api.test", f"deny=PUT {API}/**", f"allow=GET {ALLOWED}/*")
    assert ask(guest, f"GET http://{ALLOWED}/index.html") == (200, "hello\n")
    assert ask(guest, f"PUT http://{API}/x")[0] == 403
    guest.run(*CURL, "-XPUT", "http://api.test/x", status=7)
    assert calls == []
