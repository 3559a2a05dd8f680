"""Starts `vmctl mcp`, and has an official client use it."""

import contextlib
import json

from harness import CHECKOUT, wait_until

EXAMPLE = json.loads((CHECKOUT / "examples/mcp.json").read_text())["mcpServers"]["vmctl"]


@contextlib.contextmanager
def http_server(user, *args):
    process = user.spawn(*args, "--http", "0", "--json", stderr=None)
    try:
        yield json.loads(process.stdout.readline())
        assert process.poll() is None
    finally:
        process.terminate()
        assert user.finish(process).returncode == 0


def use(user, sdk, era, transport, scenario="everyTool", args=EXAMPLE["args"]):
    """Each scenario leaves a session running, which must end when its client has gone."""
    before = user.running()
    with contextlib.ExitStack() as stack:
        server = {"command": str(user.program), "args": args}
        if transport == "http":
            server = stack.enter_context(http_server(user, *args))
        result = user.finish(user.popen([*sdk, era, scenario, json.dumps(server)]))
        assert result.returncode == 0, result.stderr

        # Over HTTP the current revision has no connection to lose, so the server's end does it.
        if (era, transport) == ("current", "http"):
            stack.close()
        wait_until(lambda: user.running() == before)
