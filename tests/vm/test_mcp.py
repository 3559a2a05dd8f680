"""The MCP server, with the official clients and real VMs."""

import json

import pytest

import mcp
from harness import wait_until

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.mark.parametrize("era, transport", [("handshake", "http"), ("current", "stdio")])
def test_every_tool(vmctl, sdk, internet, era, transport):
    mcp.use(vmctl.without_proxy(), sdk, era, transport)


def test_a_session_has_code_run_in_another_vm(vmctl, internet):
    vmctl.without_proxy().env["VMCTL_MCP_TOKEN"] = "made-up-token-0123456789"
    vmctl.write("private", "")
    with mcp.http_server(vmctl, "mcp", "--memory", "512M", "--idle", "2s") as server:
        address = server["url"].split("/")[2].replace("127.0.0.1", "host.internal")
        session = vmctl.detach("--secret", f"VMCTL_MCP_TOKEN@{address}", "--env", "MARK=1")

        def call(name, **arguments):
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
            request["params"] = {"name": name, "arguments": arguments, "_meta": META}
            curl = f"""
                curl -sS --data-binary @- -H "Authorization: Bearer $VMCTL_MCP_TOKEN" \\
                    -H 'MCP-Protocol-Version: 2026-07-28' -H 'Mcp-Method: tools/call' \\
                    -H 'Mcp-Name: {name}' http://{address}/mcp
            """
            event = session.sh(curl, data=json.dumps(request).encode()).split("data: ")[1]
            return json.loads(event)["result"]

        look = f"env | grep -e MARK -e TOKEN; ls {vmctl.project}; curl -s {address} || echo alone"
        result = call("run_code", language="shell", code=look)["structuredContent"]
        assert result["stdout"] == "alone\n"
        assert "made-up-token" not in session.sh("env")
        for other in session.id, "last":
            assert call("exec", session=other, command="true")["isError"]

        forgotten = call("start_session")["structuredContent"]
        assert forgotten["project"] is None
        wait_until(lambda: forgotten["session"] not in vmctl.running())
