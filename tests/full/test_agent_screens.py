"""The real agents' screens with and without the terminal filter. They run on the host, against
mock models in a namespace with no route out, so no VM is needed."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest

from harness import wait_until
from internet import isolated
from models import DONE
from screens import ENV, assert_unharmed, filtered, running

KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"
QUESTION = "Say-something"
# opencode begins by asking what the terminal can do, in iTerm's way and past tmux.
FILTERED = rb"\x1bPtmux;(?:\x1b\x1b|[^\x1b])*\x1b\\|\x1b\]1337;Capabilities\x1b\\"

CLAUDE = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
GEMINI = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}

# The package, the shell line that sets the agent up and starts it, and a word of its prompt.
AGENTS = {
    "claude": (
        "@anthropic-ai/claude-code",
        f"echo '{json.dumps(CLAUDE)}' | jq '.projects[env.PWD].hasTrustDialogAccepted = true'"
        f" >.claude.json; ANTHROPIC_API_KEY={KEY} DISABLE_AUTOUPDATER=1 claude",
        "Claude Code",
    ),
    "codex": (
        "@openai/codex",
        f"echo {KEY} | codex login --with-api-key >/dev/null 2>&1;"
        ' echo "projects.\\"$PWD\\".trust_level = \\"trusted\\"" >.codex/config.toml;'
        " codex -c features.daemon_auto_start=false",
        "Codex",
    ),
    "gemini": (
        "@google/gemini-cli",
        f"mkdir .gemini; echo '{json.dumps({'security': GEMINI})}' >.gemini/settings.json;"
        f" GEMINI_API_KEY={KEY} gemini",
        "Type your message",
    ),
    "opencode": (
        "opencode-ai",
        f"ANTHROPIC_API_KEY={KEY} OPENCODE_DISABLE_MODELS_FETCH=1 npm_config_offline=true opencode",
        "Ask anything",
    ),
    "copilot": (
        "@github/copilot",
        f"COPILOT_GITHUB_TOKEN=github_pat_{KEY[8:]} COPILOT_ALLOW_ALL=true copilot"
        " --no-auto-update --disable-builtin-mcps",
        "commands",
    ),
    "pi": (
        "@earendil-works/pi-coding-agent",
        f"ANTHROPIC_API_KEY={KEY} PI_OFFLINE=1 pi",
        "interrupt",
    ),
}


@pytest.mark.parametrize("name", AGENTS)
def test_the_screen_is_unharmed(name, tmp_path, root):
    package, line, prompt = AGENTS[name]
    install = ["npm", "install", "--prefix", tmp_path, "--no-audit", "--ignore-scripts", package]
    subprocess.run(install, check=True, capture_output=True)
    # The install scripts of Claude Code and opencode only put these programs in place.
    own = "@anthropic-ai/claude-code-linux-x64", "opencode-linux-x64/bin", ".bin"
    folders = [tmp_path / "node_modules" / folder for folder in own]
    folders.append(os.path.dirname(shutil.which("node")))
    path = ":".join(map(str, (*folders, ENV["PATH"])))

    with isolated(tmp_path) as internet:
        trust = dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), str(internet.ca))
        with running(line, PATH=path, COLORTERM="truecolor", **trust) as pane:
            pane.expect(prompt)

            # Keys that come before the agent listens are lost, and a quick Enter is taken for a
            # paste.
            def shows(text, *keys):
                pane.type(*keys)
                time.sleep(2)
                return text in pane.text()

            wait_until(lambda: shows(QUESTION, "C-u", QUESTION))
            wait_until(lambda: shows(DONE, "Enter"))
            # Copilot may draw a reply in pieces.
            output = pane.output("" if name == "copilot" else DONE)
            assert_unharmed(output, DONE)
    # This fails once an agent uses a new sequence, which the filter's rules may then want to allow.
    assert re.split(FILTERED, output[: output.rfind(DONE.encode())])[-1] in filtered(output)
    shutil.rmtree(tmp_path / "node_modules")
