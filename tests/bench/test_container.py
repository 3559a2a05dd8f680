"""Times a start in a dev container, with a database beside it, against a plain start."""

import json

import containers
from internet import isolated
from timing import FLAGS, in_turns, timed

COMPOSE = {
    "services": {
        "app": {"image": containers.DEBIAN, "command": "sleep infinity", "volumes": [".:/work"]},
        "db": {"image": containers.REDIS},
    }
}
CONFIG = {"dockerComposeFile": "compose.json", "service": "app", "workspaceFolder": "/work"}


def test_against_a_plain_start(built, new_user, root, table):
    layer = containers.debian_layer()
    containers.install_docker(built, "shell")
    contained, plain = built.in_new_project().without_proxy(), built.in_new_project()
    contained.write("compose.json", json.dumps(COMPOSE))
    contained.write(".devcontainer.json", json.dumps(CONFIG))
    contained.run("project", "approve", "--yes")
    flags = *FLAGS, "--allow", containers.VIA
    with isolated(new_user().project) as internet, containers.serve(internet, layer):
        contained.env["SSL_CERT_FILE"] = plain.env["SSL_CERT_FILE"] = str(internet.ca)
        said = contained.sh("redis-cli -h db ping", *flags, "--devcontainer", timeout=3600)
        ours, theirs = in_turns(
            9,
            timed(contained.run, "start", *flags, "--devcontainer", "--", "true"),
            timed(plain.run, "start", *flags, "--", "true"),
        )
    assert said == "PONG\n"
    assert table.compare("a start in a dev container, against a plain one", ours, theirs, at_most=2)
