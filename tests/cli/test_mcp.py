"""What the MCP server says to bad requests, and to those that ask for too much."""

import http.client
import json

import pytest

import mcp
from internet import isolated

VERSION = "io.modelcontextprotocol/protocolVersion"
META = {VERSION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


BAD = [
    (b"{", -32700),
    (b"\xff\xfe", -32700),
    (b"[" * 100_000, -32700),
    (request("\ud800"), -32700),
    (request("\ud800A"), -32700),
    (b"[]", -32600),
    (b'{"id": 1, "method": "ping"}', -32600),
    (b'{"jsonrpc": "2.0", "id": {}, "method": "ping"}', -32600),
    (request("ping", filler="x" * (16 << 20)), -32600),
    (request("nope"), -32601),
    (request("tools/call"), -32602),
    (request("tools/call", name="nope"), -32602),
    (request("tools/call", name="exec", arguments=[]), -32602),
    (request("tools/call", name="exec", arguments={"command": "a\0b"}), -32602),
    (request("tools/list", _meta={**META, VERSION: "1900-01-01"}), -32022),
]


@pytest.fixture
def stdio(fresh):
    """Gives a function that starts a server, which gives one that asks it."""
    servers = []

    def start(*flags):
        server = fresh.spawn("mcp", *flags, stdin=-1)
        servers.append(server)

        def ask(line):
            server.stdin.write(line + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        return ask

    yield start
    for server in servers:
        result = fresh.finish(server)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_bad_requests_get_the_protocols_errors_and_it_goes_on(stdio):
    ask = stdio()
    assert [ask(line)["error"]["code"] for line, _ in BAD] == [code for _, code in BAD]
    assert (
        ask(request("initialize", protocolVersion="2025-06-18"))["result"]["protocolVersion"]
        == "2025-06-18"
    )
    assert (
        "2026-07-28" in ask(request("server/discover", _meta=META))["result"]["supportedVersions"]
    )


def test_no_call_widens_the_limits(stdio, fresh):
    ask = stdio("--tools", "run_code,start_session")
    names = [tool["name"] for tool in ask(request("tools/list"))["result"]["tools"]]
    assert names == ["run_code", "start_session"]
    assert ask(request("tools/call", name="exec"))["error"]["code"] == -32602
    code = {"language": "shell", "code": ""}
    for name, arguments, words in [
        ("start_session", {"agent": "claude"}, "one of: shell"),
        ("start_session", {"allow": ["@public"]}, "no argument 'allow'"),
        ("start_session", {"unhold": ["*"]}, "no argument 'unhold'"),
        ("start_session", {"project": "/"}, "no argument 'project'"),
        ("run_code", {**code, "files": [{"name": "../x", "content": ""}]}, "not a file's name"),
        ("run_code", {**code, "outputs": ["../x"]}, "not a file in"),
        ("run_code", {**code, "timeout": 0}, "from 1 to 3600"),
        ("run_code", {**code, "code": 1}, "type string"),
    ]:
        result = ask(request("tools/call", name=name, arguments=arguments))["result"]
        assert result["isError"] and words in result["content"][0]["text"]
    assert not fresh.data.exists()


def test_http_wants_the_token_and_no_strange_origin(fresh, new_user, namespaces):
    with isolated(new_user().project), mcp.http_server(fresh, "mcp") as server:
        good = {"Authorization": f"Bearer {server['token']}", "Mcp-Method": "tools/list"}
        good["MCP-Protocol-Version"] = META[VERSION]

        def post(body=request("tools/list", _meta=META), method="POST", **changed):
            connection = http.client.HTTPConnection(server["url"].split("/")[2], timeout=60)
            headers = {**good, **{name.replace("_", "-"): changed[name] for name in changed}}
            connection.request(method, "/mcp", body, headers)
            response = connection.getresponse()
            return response.status, json.load(response).get("error", {}).get("code")

        assert post(Authorization="")[0] == post(Authorization="Bearer wrong")[0] == 401
        for origin in "https://example.com", "http://localhost.example.com", "null":
            assert post(Origin=origin)[0] == 403
        assert post(b"{") == (400, -32700)
        assert post(bytes(17 << 20)) == (413, -32600)
        assert post(Mcp_Method="ping") == (400, -32020)
        assert post(request("nope", _meta=META), Mcp_Method="nope") == (404, -32601)
        assert post(None, "GET")[0] == 405
        assert post(Origin="http://localhost:3000") == post() == (200, None)
