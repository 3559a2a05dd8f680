"""The computer's policy, from each way into a VM."""

import hashlib
import json
import subprocess

from harness import Session
from mandate import PATH, own_etc, policy  # noqa: F401

# flake8: noqa: F811

POLICY = """\
deny: [denied.test]
allow-only: ["*.test", "via:192.0.2.0/24"]
require: {profile: strict, env: {AUDIT: "1"}}
"""
GET = "curl -s -m60 -o /dev/null -w '%{http_code} ' http://"


def test_start_allow_eval_and_mcp(vmctl, internet, policy):
    policy(POLICY)
    flags = "--share=live", "--allow=denied.test", "--allow=via:192.0.2.0/24"
    started = vmctl.without_proxy().run("start", "-d", *flags, "--", "sleep", "infinity")
    assert "forbids 'denied.test'" in started.stderr and "overrules 'share: live'" in started.stderr
    session = Session(vmctl, started.stdout.strip())
    for rule in "denied.test", "example.com":
        said = vmctl.run("session", "allow", session.id, "api.test", rule, status=1).stderr
        assert f"policy forbids '{rule}' ({PATH}:" in said
    assert "policy forbids" in vmctl.run("session", "publish", session.id, "0:80", status=1).stderr
    assert "narrows '*.test'" in vmctl.run("session", "allow", session.id, "*.test").stderr
    script = f"{GET}allowed.test; {GET}denied.test; echo $AUDIT"
    assert vmctl.run(
        "session", "exec", "--env=AUDIT=0", session.id, "--", "sh", "-c", script
    ).stdout == "200 000 1\n"
    raw = vmctl.run("session", "exec", "--raw-terminal", session.id, "--", "true")
    assert "overrules 'raw-terminal: true'" in raw.stderr

    first, second = session.log("--type", "policy")
    assert first["computer_policy"]["digest"] == hashlib.sha256(POLICY.encode()).hexdigest()
    assert [rule["rule"] for rule in first["rules"] + second["rules"]] == [
        *("via:192.0.2.0/24", "*.test")
    ]
    assert any("via:" in sentence for sentence in session.show()["loosened"])
    PATH.unlink()
    assert "forbids" in vmctl.run("session", "allow", session.id, "denied.test", status=1).stderr
    vmctl.run("session", "stop", session.id)

    policy(POLICY)
    assert vmctl.run("eval", "--lang=shell", "-", data=b"echo ran").stdout == "ran\n"
    assert vmctl.json("session", "ls")[0]["profile"] == "strict"

    server = vmctl.spawn("mcp", "--project", ".", "--share", "live", stdin=subprocess.PIPE)
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    request["params"] = {"name": "start_session", "arguments": {}}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    assert not json.loads(server.stdout.readline())["result"].get("isError")
    newest = vmctl.json("session", "ls")[0]
    assert (newest["state"], newest["share"], newest["sudo"]) == ("running", "review", False)
    vmctl.finish(server)
