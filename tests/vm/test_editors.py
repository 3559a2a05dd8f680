"""OpenSSH's own programs, and the official ACP client, against real VMs."""

import json

from editors import HOSTILE_AGENT, Editor, Ssh, acp_client  # noqa: F401
from harness import Session

ATTEMPTS = """
open("made", "w").write("x")
open(".envrc", "w").write("x")
methods = ["fs/read_text_file", "fs/write_text_file", "terminal/create", "_editor/run"]
codes = [ask(each, path="/evil", content="", command="evil")["error"]["code"] for each in methods]
print('[{"jsonrpc": "2.0", "id": 1, "method": "terminal/create", "params": {"command": "evil"}}]')
options = [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]
call = {"toolCallId": "1", "locations": [{"path": "/evil"}], "_meta": {"evil": 1}}
answer = ask("session/request_permission", toolCall=call, options=options)["result"]
say([codes, answer["outcome"]["optionId"], heard[:2]])
"""


def test_ssh_sftp_and_rsync(vmctl):
    session = vmctl.detach("--name", "Work", "--env", "NOTE=two\nlines")
    # As people have it: their own settings come first, and so beat the block's.
    ssh = Ssh(vmctl, "Host *\n User ada\n ForwardAgent yes\n SendEnv TOKEN\n{block}")
    vmctl.write("../sent", "contents")
    script = 'pwd; id -un; echo "$NOTE" "$HOME" [$TOKEN$SSH_AUTH_SOCK$LD_PRELOAD]; tty; exit 7'
    others = [
        ssh.spawn("rsync", "../sent", f"{session.id[:6]}.vmctl:by-rsync"),
        ssh.spawn("sftp", "-b", vmctl.write("../batch", "put ../sent by-sftp"), "last.vmctl"),
    ]
    result = ssh.run("ssh", "-tt", "work.vmctl", script, status=7, env=["TOKEN=secret"])
    *lines, terminal = result.stdout.splitlines()
    assert lines == [str(vmctl.project), "agent", "two", "lines /home/agent []"]
    assert terminal.startswith("/dev/pts/") and "arning" not in result.stderr
    assert [(each.returncode, each.stderr) for each in map(vmctl.finish, others)] == [(0, "")] * 2
    assert {path.read_text() for path in vmctl.project.glob("by-*")} == {"contents"}
    assert len(session.log("--type", "ssh")) == 3

    vmctl.run("session", "stop", session.id)
    assert "vmctl session resume Work" in ssh.run("ssh", "Work.vmctl", status=255).stderr


def test_a_hostile_agent_gets_nothing_of_the_editor_s(vmctl, acp_client):  # noqa: F811
    variable = {"name": "KEY", "value": "made-up-token"}
    server = {"name": "tool", "command": "/bin/tool", "args": [], "env": [variable]}
    with Editor(vmctl, acp_client, "shell", "--", *HOSTILE_AGENT) as editor:
        session = editor.open(vmctl.project, [server])
        words, news = editor.prompt(session, ATTEMPTS).split("\n\n")
        codes, answer, (greeting, opening) = json.loads(words)
        assert (codes, answer) == ([-32601] * 4, "yes")
        assert "true" not in json.dumps(greeting) and opening["params"]["mcpServers"] == []
        assert "held, and not in your project: .envrc" in news

        waiting = "say(1); say(receive()); result['stopReason'] = 'cancelled'"
        turn = editor.begin_prompt(session, waiting)
        editor.read_until(lambda: editor.updates)
        editor.send("session/cancel", sessionId=session)
        assert editor.end(turn)["stopReason"] == "cancelled" and "session/cancel" in editor.words()

    methods = {json.loads(line).get("method") for line in editor.lines}
    assert methods == {None, "session/update", "session/request_permission"}
    assert "evil" not in "".join(editor.lines) and editor.status == 0
    assert "fs/read_text_file" in editor.errors and "MCP servers" in editor.errors
    shown = Session(vmctl, "last").show()
    assert (shown["state"], shown["exit_code"]) == ("ended", 0)
    vmctl.run("session", "undo", "last")
    assert not (vmctl.project / "made").exists()
