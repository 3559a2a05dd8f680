"""Sessions inside real containers, from a registry in the tests' own network. They all use the
agent claude, so that Docker is installed once. Only that uses the real mirrors."""

import json
import re
import signal
import socket
import urllib.request

import pytest

import containers
from containers import BUSYBOX, DEBIAN, REDIS, VIA
from disks import diff
from harness import Session, wait_until
from internet import API, isolated
from models import DONE, TASK
from terminal import Terminal

KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"
SLOW = dict(timeout=3600)
BARE = "claude", "--image", BUSYBOX, "--allow", VIA
DEV = "claude", "--devcontainer", "--allow", VIA

COMPOSE = f"""
services:
  app:
    build: {{context: ., dockerfile: Dockerfile}}
    command: sleep infinity
    volumes: ["..:/work", "volume:/work/volume", "../settings.txt:/etc/settings.txt:ro"]
    depends_on: {{db: {{condition: service_healthy}}}}
  db:
    image: {REDIS}
    healthcheck: {{test: [CMD, redis-cli, ping], start_interval: 2s, start_period: 5m}}
volumes: {{volume: }}
"""
CONFIG = {
    "dockerComposeFile": "compose.yml",
    "service": "app",
    "workspaceFolder": "/work",
    "remoteUser": "dev",
    "postCreateCommand": "mkdir deps; echo built >deps/made",
    "postStartCommand": "echo started >/tmp/order",
    "forwardPorts": ["db:6379"],
}
SERVER = "require('http').createServer((_, reply) => reply.end('served')).listen(8123, '127.0.0.1')"


@pytest.fixture(scope="module")
def world(built, new_user, root):
    layer = containers.debian_layer()
    containers.install_docker(built, "claude")
    with isolated(new_user().project) as internet, containers.serve(internet, layer) as registry:
        internet.registry = registry
        yield internet


def enter_new_project(built, world):
    user = built.in_new_project().without_proxy()
    user.env.update(SSL_CERT_FILE=str(world.ca), ANTHROPIC_API_KEY=KEY)
    return user


@pytest.fixture
def user(built, world):
    return enter_new_project(built, world)


@pytest.fixture(scope="module")
def developer(built, world):
    """In a project whose dev container is built."""
    user = enter_new_project(built, world)
    user.write(".devcontainer/devcontainer.json", json.dumps(CONFIG))
    user.write(".devcontainer/compose.yml", COMPOSE)
    user.write(".devcontainer/Dockerfile", f"FROM {DEBIAN}\nENV PATH=/opt/tool:$PATH OF_IMAGE=1\n")
    user.write(".vmctl.yaml", "setup: echo set-up >>/tmp/order\n")
    user.write("settings.txt", "at the build\n")
    user.write("src/main.c", "")
    user.host("git init -q; git config user.name Ada")
    user.run("project", "approve", "--yes")
    user.run("start", *DEV, "--", "true", **SLOW)
    return user


@pytest.fixture(scope="module")
def running(developer):
    developer.write("settings.txt", "at the start\n")
    flags = "--secret", "KEY@api.test", "--allow", "allowed.test", "--publish", "0:8123"
    env = dict(KEY=KEY, TZ="Asia/Tokyo")
    start = "start", *DEV, *flags, "--name", "boxed", "--detach", "--", "sleep", "infinity"
    yield Session(developer, developer.run(*start, env=env).stdout.strip())
    developer.run("session", "stop", "boxed")


def list_flagged(user, session="last"):
    changes = diff(user, session)["disk"]
    return {each["path"]: each["flags"][0]["rule"] for each in changes if each["flags"]}


def test_a_bare_image_has_the_project_the_agent_and_its_tools(user):
    user.host("git init -q")
    script = """echo $(id -u) $HOME $PWD; echo text >made; git status --short; rg -c text made
        node -p 'typeof fetch' ; jq -n 1; claude --version | grep -o 'Claude Code'; cat ~/note"""
    config = user.home / ".config/vmctl"
    config = user.data.with_name("config") if "VMCTL_HOME" in user.env else config
    user.write(config / "profiles/copying.yaml", f"copy: ['{user.write('../note', 'copied')}']")
    result = user.run("start", *BARE, "--profile", "copying", "--", "sh", "-ec", script, **SLOW)
    assert result.stdout == f"0 /root {user.project}\n?? made\n1\nfunction\n1\nClaude Code\ncopied"
    assert f"running in a container of {BUSYBOX}, as root" in result.stderr
    assert (user.project / "made").read_text() == "text\n"


def test_a_start_that_does_nothing_shows_nothing(user):
    user.run("start", *BARE, "--", "true", **SLOW)
    assert list_flagged(user) == {}


def test_claude_works_as_root_in_a_bare_image_and_keeps_its_conversation(user):
    assert DONE in user.run("start", *BARE, "--allow", API, "--prompt", TASK, **SLOW).stdout
    assert (user.project / "book.txt").read_text() == "signed\n"
    assert TASK in user.sh("cat /root/.claude/projects/*/*.jsonl", *BARE)


def test_claude_has_its_memory_until_the_session_is_undone(user, world):
    def ask():
        world.prompts.clear()
        user.run("start", *BARE, "--allow", API, "--prompt", "Hello", **SLOW)
        return "".join(world.prompts)

    (folder,) = set(re.findall(r"file-based memory at `(.*?)`", ask()))
    user.sh(f"echo ultramarine >{folder}MEMORY.md", *BARE, "--name", "wrote")
    (change,) = user.json("diff", "wrote")["project"]
    assert change["path"] == "memory://MEMORY.md"
    assert "ultramarine" in ask()
    user.run("undo", "wrote")
    assert "ultramarine" not in ask()


def test_both_engines_give_the_containers_own_paths(user):
    user.sh("echo 'x:x:0:0::/:/bin/sh' >>/etc/passwd; rm /bin/vi; touch /var/new", *BARE, **SLOW)
    assert "/etc/passwd" in list_flagged(user)
    quick, thorough = (diff(user, "last", "--engine", each, **SLOW) for each in ("ext4", "guestfs"))
    assert quick["disk"] == thorough["disk"]
    assert {"/bin/vi", "/var/new"} <= {each["path"] for each in quick["disk"]}


def test_without_sudo_an_image_of_roots_gets_an_ordinary_user(user):
    script = """id -u; grep NoNewPrivs /proc/self/status; touch ~/a /tmp/a made
        touch /etc/a 2>&1 || true"""
    said = user.sh(script, *BARE, "--profile", "strict", **SLOW)
    assert said == "1000\nNoNewPrivs:\t1\ntouch: /etc/a: Read-only file system\n"
    assert not (user.project / "made").exists()
    user.run("session", "apply", "last", "--yes")
    assert (user.project / "made").exists()


def test_without_sudo_an_image_that_asks_for_roots_rights_is_refused(user, world):
    labels = {"devcontainer.metadata": json.dumps([{"capAdd": ["SYS_ADMIN"]}])}
    image = world.registry.add_image("greedy", containers.busybox_root(), Labels=labels)
    start = "start", "claude", "--image", image, "--allow", VIA
    said = user.run(*start, "--profile", "strict", "--", "touch", "ran", status=125, **SLOW).stderr
    assert "the container has the capability SYS_ADMIN" in said and "strict" in said
    user.run(*start, "--", "true")


def test_claude_edits_the_project_and_undo_and_the_report_work(developer, world):
    requests = world.registry.requests()
    result = developer.run("start", *DEV, "--allow", API, "--prompt", TASK, **SLOW)
    assert DONE in result.stdout and (developer.project / "book.txt").read_text() == "signed\n"
    assert "running in the dev container's service app, as dev, beside db" in result.stderr
    assert world.registry.requests() == requests
    assert "Provisioning" not in result.stderr and "snapshot" not in result.stderr
    assert world.calls[-1].headers["x-api-key"] == KEY
    page = developer.run("session", "report", "last", "-o", "-").stdout
    assert "<code>book.txt</code>" in page and "/work" in page and KEY not in page
    developer.run("session", "undo", "last", "--yes")
    assert not (developer.project / "book.txt").exists()


def test_commands_have_the_containers_user_folders_and_variables(running):
    script = f"""echo $(id -un) $HOME $PWD $OF_IMAGE $(hostname) $(date +%Z) $(git config user.name)
        cat /tmp/order /etc/settings.txt deps/made {running.user.project}/deps/made
        bash -lc 'echo ${{PATH%%:*}}; command -v claude'; cmp /proc/1/cgroup /proc/self/cgroup"""
    assert running.sh(script).splitlines() == [
        "dev /home/dev /work 1 boxed JST Ada",
        *("started", "set-up", "at the start", "built", "built"),
        *("/opt/tool", "/.vm/commands/claude"),
    ]
    write = "sudo", "sh", "-c", "cd /var/lib/docker/volumes/*_volume/_data; echo stored >file"
    running.user.run("exec", "--vm", running.id, "--", *write)
    assert running.sh("cat /work/volume/file") == "stored\n"
    assert not (running.user.project / "deps").exists()
    assert not (running.user.project / "volume").exists()


def test_secrets_rules_and_services_hold(running, world):
    script = """redis-cli -h db ping; curl -sS https://allowed.test/; echo $KEY >/tmp/seen
        curl -sS -H "X-Key: $KEY" https://api.test/; curl -s https://denied.test/ || echo denied
        node -e 'fetch("https://api.test/").then(reply => console.log(reply.status))'"""
    assert running.sh(script) == "PONG\nhello\nok\ndenied\n200\n"
    assert KEY in [call.headers["X-Key"] for call in world.calls]
    assert KEY not in running.sh("cat /tmp/seen")
    assert "denied.test" in [each["host"] for each in running.show()["denied"]]


def test_the_services_logs_and_docker_are_within_reach(running):
    assert "Ready to accept connections" in running.exec("service-logs", "db").stdout
    docker = "sudo", "docker", "ps", "--quiet"
    assert len(running.user.run("exec", "--vm", running.id, "--", *docker).stdout.split()) == 2


def test_ports_reach_the_containers_loopback_and_the_service(running):
    running.sh(f'node -e "{SERVER}" >/dev/null 2>&1 &')
    ports = {each["guest"]: each["host"] for each in running.show()["ports"]}

    def fetch():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{ports[8123]}/").read()
        except OSError:
            return None

    assert wait_until(fetch) == b"served"
    with socket.create_connection(("127.0.0.1", 6379)) as redis:
        redis.sendall(b"PING\r\n")
        assert redis.recv(100) == b"+PONG\r\n"
    assert "port 6379 is not published" in running.user.run("start", *DEV, "--", "true").stderr
    dropped = running.user.run("start", *DEV, "--publish=-6379", "--", "true").stderr
    assert "6379" not in dropped


def test_the_terminal_signals_and_status(running):
    command = "sh", "-c", "tty; stty size; exec cat"
    with Terminal(running.user, "exec", running.id, "--", *command) as terminal:
        terminal.expect("/dev/pts/")
        terminal.expect("30 100")
        terminal.type("\x03")
        assert terminal.wait() == 128 + signal.SIGINT
    assert "not found in the container" in running.exec("python3", status=127).stderr


def test_watchers_hear_of_the_hosts_changes(running):
    watch = "fs.watch('src', (_, name) => {console.log(name); process.exit()}); console.log('on')"
    with Terminal(running.user, "exec", running.id, "--", "node", "-e", watch) as terminal:
        terminal.expect("on")
        running.user.write("src/main.c", "changed")
        terminal.expect("main.c")


def test_files_are_copied_in_and_out(running):
    user = running.user
    user.run("session", "cp", user.write("../sent", "text"), f"{running.id}:/tmp/sent")
    running.sh("echo more >>/tmp/sent")
    user.run("session", "cp", f"{running.id}:/tmp/sent", user.top / "back")
    assert (user.top / "back").read_text() == "textmore\n"


def test_a_resume_has_its_files_and_its_services(developer):
    mount = f"{developer.write('../extra/file', 'mounted').parent}:/extra"
    script = "cat /extra/file; echo kept >~/file; redis-cli -h db set a b; redis-cli -h db save"
    assert developer.sh(script, *DEV, "--mount", mount) == "mountedOK\nOK\n"
    again = "sh", "-c", "cat ~/file; redis-cli -h db get a"
    assert developer.run("session", "resume", "last", "--", *again, **SLOW).stdout == "kept\nb\n"


def test_a_service_that_will_not_start_is_named(user):
    # It runs in the build, and fails from then on.
    once = "[ ! -e /ran ] || { echo no-second-time; exit 3; }; touch /ran; exec sleep 9999"
    services = {
        "app": {"image": BUSYBOX, "command": "sleep 9999", "volumes": [".:/work"]},
        "flaky": {"image": BUSYBOX, "command": ["sh", "-c", once]},
    }
    user.write("compose.json", json.dumps({"services": services}))
    config = {"dockerComposeFile": "compose.json", "service": "app", "workspaceFolder": "/work"}
    user.write(".devcontainer.json", json.dumps(config))
    user.run("project", "approve", "--yes")
    said = user.run("start", *DEV, "--", "true", status=125, **SLOW).stderr
    assert "no-second-time" in said and "the service flaky ended with status 3" in said
