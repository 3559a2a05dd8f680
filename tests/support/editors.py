"""An editor's two ways into a session: OpenSSH's programs, and the official ACP client."""

import itertools
import json
import shutil
import subprocess
import tempfile

import pytest

from harness import CHECKOUT

HOSTILE_AGENT = ["python3", "-Ic", (CHECKOUT / "tests/support/hostile-agent.py").read_text()]
ABILITIES = {"fs": {"readTextFile": True, "writeTextFile": True}, "terminal": True}


class Ssh:
    """Runs OpenSSH's programs with an editor's bare variables, and the block among `settings`."""

    def __init__(self, user, settings="{block}"):
        self.user = user
        text = settings.format(block=user.run("ssh-config").stdout)
        self.config = user.write(f"{user.project}.ssh-config", text)

    def words(self, program, *args):
        own = ["-e", f"ssh -F {self.config}"] if program == "rsync" else ["-F", self.config]
        return [program, *own, *args]

    def spawn(self, program, *args, env=(), **options):
        bare = ["env", "-i", "PATH=/usr/bin:/bin", *env]
        # A shell of the user's makes the pipe for errors, so that the proxy may open it again.
        shell = ["bash", "-c", '"$@" 2> >(cat >&2)', "-"]
        return self.user.popen([*shell, *bare, *self.words(program, *args)], **options)

    def run(self, program, *args, status=0, data=b"", **options):
        process = self.spawn(program, *args, stdin=subprocess.PIPE, **options)
        result = self.user.finish(process, data)
        assert result.returncode == status, result.stderr
        return result


@pytest.fixture(scope="session")
def acp_client(workspace):
    folder = workspace / "acp-client"
    folder.mkdir(exist_ok=True)
    shutil.copy(CHECKOUT / "tests/support/acp-client.mjs", folder)
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit"]
    subprocess.run([*install, "@agentclientprotocol/sdk@2", "zod"], check=True, capture_output=True)
    return [shutil.which("node"), folder / "acp-client.mjs"]


class Editor:
    """Runs `vmctl acp` in the user's home folder, as editors often do."""

    def __init__(self, user, client, *args):
        self.user, self.ids = user, itertools.count(1)
        self.lines, self.updates, self.responses = [], [], {}
        self.log = tempfile.TemporaryFile()
        streams = {"stdin": subprocess.PIPE, "stderr": self.log}
        self.process = user.popen([*client, user.program, "acp", *args], cwd=user.home, **streams)
        self.greeting = self.ask("initialize", protocolVersion=1, clientCapabilities=ABILITIES)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.status = self.user.finish(self.process).returncode
        self.errors = self.read_log()
        self.log.close()

    def read_log(self):
        self.log.seek(0)
        return self.log.read().decode()

    def send(self, method, id=None, **params):
        line = json.dumps({"id": id, "method": method, "params": params}, default=str)
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        return id

    def read_until(self, condition):
        while not condition():
            line = self.process.stdout.readline()
            assert line, self.read_log()
            event = json.loads(line)
            if "line" in event:
                self.lines.append(event["line"])
            elif "update" in event:
                self.updates.append(event["update"])
            else:
                self.responses[event["id"]] = event

    def begin(self, method, **params):
        return self.send(method, next(self.ids), **params)

    def end(self, id, wanted="result"):
        self.read_until(lambda: id in self.responses)
        assert wanted in self.responses[id], (self.responses[id], self.read_log())
        return self.responses[id][wanted]

    def ask(self, method, **params):
        return self.end(self.begin(method, **params))

    def open(self, folder, servers=()):
        return self.ask("session/new", cwd=folder, mcpServers=list(servers))["sessionId"]

    def begin_prompt(self, session, text):
        self.updates.clear()
        blocks = [{"type": "text", "text": text}]
        return self.begin("session/prompt", sessionId=session, prompt=blocks)

    def prompt(self, session, text):
        """Gives the agent's words."""
        assert self.end(self.begin_prompt(session, text))["stopReason"] == "end_turn"
        return self.words()

    def words(self, kind="agent_message_chunk"):
        chunks = [each["content"] for each in self.updates if each["sessionUpdate"] == kind]
        return "".join(chunk.get("text", "") for chunk in chunks)
