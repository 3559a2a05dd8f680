"""Runs the commands that a page of the manual shows, as they stand, in a small repository."""

import re

from harness import CHECKOUT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in CHECKOUT.glob("docs/*.md"))]
FIRST_PAGES = ["README.md", "docs/workflow.md", "docs/review.md"]

# What can't run here, by its beginning, and the test that does run it.
ELSEWHERE = {
    "scripts/": "full/test_hosts.py",
    "vmctl app": "full/test_desktop.py",
    "vmctl session view": "full/test_desktop.py",
    "docker run": "full/test_day.py",
    "journalctl": "cli/test_mandate.py, as far as the journal's socket",
    **dict.fromkeys(("ssh-keygen -Y", 'test "$(tail', "grep -q", "sed -nE"), "support/seals.py"),
}

# The real one has tests of its own, against a mock model.
CLAUDE = """
extends: shell
command: [sh, -c, 'echo done >>notes; touch /tmp/out']
prompt-command: [echo]
secret: ["ANTHROPIC_API_KEY?@api.test"]
"""

PROJECT = {
    "Makefile": "all check:\n\ttrue\n",
    "package.json": '{"name": "p"}',
    "package-lock.json": '{"name": "p", "lockfileVersion": 3, "packages": {"": {"name": "p"}}}',
    ".npmrc": "audit=false\nupdate-notifier=false\n",
    "script.py": "print('hello')\n",
    "data.csv": "1,2\n",
    "summarize.py": "open('summary.csv', 'w').write(open('data.csv').read())\n",
    "tester.yaml": "extends: shell\ncommand: [make, check]\n",
}

BEFORE = """
git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm files
trap 'jobs -p | xargs -r kill' EXIT
"""


def lines_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (CHECKOUT / page).read_text(), re.M | re.S)
    return "".join(blocks).splitlines()


def run_page(user, page):
    """The user must have a state folder of its own. Gives what the commands printed."""
    lines = [line for line in lines_of(page) if not line.startswith(tuple(ELSEWHERE))]
    script = "\n".join(lines)
    user.define(CLAUDE, "claude")
    for name, content in PROJECT.items():
        user.write(name, content)
    if " last" in script.partition("vmctl start")[0]:
        user.run("start", "claude")
    env = {"PATH": f"{user.env['PATH']}:{user.program.parent}", "GH_TOKEN": "made-up-token"}
    try:
        result = user.finish(user.popen(["bash", "-exc", BEFORE + script], env=env), timeout=1800)
    finally:
        user.run("agent", "warm", "claude", "--count", "0")
        for session in user.running():
            user.run("session", "stop", session)
    assert lines and result.returncode == 0, result.stderr
    return result.stdout
