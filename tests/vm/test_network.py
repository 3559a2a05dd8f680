"""The gateway, against servers in a network namespace with no route out."""

import pathlib
import select
import socket
import subprocess
import urllib.request

import pytest

from harness import processes, wait_until
from internet import ALLOWED, ALLOWED_V6, API, FORBIDDEN, ONLY_BY_PROXY, RESOLVER

# The test servers' addresses are not public, so rules must name them too.
RULES = [
    ALLOWED,
    ALLOWED_V6,
    "allowed.test",
    "v6.test",
    "BÜCHER.test.",
    "rebound.test",
    "allowed.test:22",
    "allowed.test:19",
    "allowed.test:8443",
    "host.internal:8000",
]

CURL = "curl -sS --max-time 100"

ASK = """
import socket, sys
def ask(name, kind, server="198.19.255.53", tcp=False):
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    query = bytes([0, 1, 1, 0, 0, 1]) + bytes(6) + labels + bytes([0, 0, kind, 0, 1])
    with socket.socket(type=socket.SOCK_STREAM if tcp else socket.SOCK_DGRAM) as sock:
        sock.connect((server, 53))
        sock.send((bytes([0, len(query)]) if tcp else b"") + query)
        reply = sock.recv(999)[2 * tcp:]
    return reply[3] & 15, reply[7]
"""


def allow(*rules):
    return [word for rule in rules for word in ("--allow", rule)]


def python(session, program):
    return session.exec("sudo", "python3", "-c", program).stdout


@pytest.fixture(scope="module")
def online(built, internet):
    user = built.in_new_project().without_proxy()
    user.env["SSL_CERT_FILE"] = str(internet.ca)
    session = user.detach(*allow(*RULES), "--pcap", "frames.pcap")
    yield session
    user.run("session", "stop", session.id)


def test_real_clients_reach_an_allowed_server_under_a_company_ca(online, internet):
    subprocess.run(
        f"git init -q --bare {internet.files}/r.git; cd {internet.files}/r.git;"
        "git update-server-info",
        shell=True,
        check=True,
    )
    script = f"""
        env | grep -i _proxy || true
        for url in https://allowed.test http://ALLOWED.test. http://v6.test \
            https://xn--bcher-kva.test http://host.internal:8000 http://{ALLOWED}
        do {CURL} $url; done
        python3 -c 'import urllib.request as r; print(r.urlopen("https://allowed.test").status)'
        node -e 'fetch("https://allowed.test").then(r => console.log(r.status))'
        git ls-remote https://allowed.test/r.git && echo git
    """
    assert online.sh(script).split() == ["hello"] * 6 + ["200", "200", "git"]

    entries = [entry for entry in online.log("--type", "net") if entry["host"] == "v6.test"]
    assert [(entry["verdict"], entry["port"], entry["count"]) for entry in entries][0] == (
        "allow",
        80,
        1,
    )
    assert 50 < sum(entry["bytes_sent"] for entry in entries) < 100
    assert 150 < sum(entry["bytes_received"] for entry in entries) < 300
    capture = (online.user.project / "frames.pcap").read_bytes()
    assert capture.startswith(b"\xd4\xc3\xb2\xa1") and b"Host: v6.test" in capture


def test_root_gets_nothing_out_that_is_not_allowed(online, internet):
    before = (internet.https.connections, internet.http.connections)
    del internet.lookups[:]
    script = f"""
        # Status 28 would mean that a denial had hung.
        try() {{ {CURL} "$@" >/dev/null 2>&1; case $? in 0|28) echo "passed: $*";; esac; }}
        allowed=$(getent hosts allowed.test | cut -d' ' -f1)
        try http://denied.test
        try http://{FORBIDDEN}
        try http://allowed.test:81
        try http://rebound.test
        try http://host.internal
        try http://198.19.255.1
        try http://198.19.255.53
        try https://neighbour.test --resolve neighbour.test:443:$allowed
        try https://neighbour.test --resolve neighbour.test:443:{ALLOWED}
        try http://allowed.test -H 'Host: neighbour.test'
        try http://allowed.test --request-target http://neighbour.test/
        ip route add {FORBIDDEN} dev eth0 via 198.19.255.1 onlink; try https://{FORBIDDEN}
        ip address add 192.0.2.99/32 dev eth0; try http://allowed.test --interface 192.0.2.99
        bash -c 'echo datagram >/dev/udp/allowed.test/443'
    """
    assert online.exec("sudo", "sh", "-c", script).stdout == ""
    lookups = (
        ASK
        + f"""
secret = "secret.denied.test"
print(ask(secret, 1), ask(secret, 16), ask(secret, 1, tcp=True))
print(ask("allowed.test", 1, tcp=True), ask("allowed.test", 16))
for tcp in False, True:
    try: ask("secret.denied.test", 1, "{RESOLVER}", tcp)
    except ConnectionRefusedError: print("refused")
"""
    )
    assert python(online, lookups) == "(3, 0) (3, 0) (3, 0)\n(0, 1) (0, 0)\nrefused\nrefused\n"

    assert [server.connections for server in internet.forbidden] == [0] * 5
    assert (internet.https.connections, internet.http.connections) == before
    assert select.select([internet.datagrams], [], [], 0)[0] == []
    assert set(internet.lookups) <= {"allowed.test", "rebound.test"}
    denied = {
        (entry["host"], entry.get("port"))
        for entry in online.log()
        if entry.get("verdict") == "deny"
    }
    assert denied >= {
        ("denied.test", None),
        (FORBIDDEN, 80),
        ("allowed.test", 81),
        ("rebound.test", 80),
        ("allowed.test", 443),
        ("198.19.255.1", 80),
        (RESOLVER, 53),
        ("host.internal", 80),
    }


def test_a_later_request_cannot_change_host(online, internet):
    url = "http://allowed.test"
    script = f"{CURL} {url} --next -H 'Host: neighbour.test' {url} || echo cut"
    assert online.sh(script) == "hello\ncut\n"
    assert "neighbour.test" not in [host for host, path in internet.requests]


def test_events_arrive_one_by_one(online, internet):
    client = online.user.spawn(
        "session",
        "exec",
        online.id,
        "--",
        "curl",
        "-sN",
        "--max-time",
        "100",
        "https://allowed.test/events",
    )
    for number in range(3):
        assert client.stdout.readline() + client.stdout.readline() == b"data: %d\n\n" % number
        internet.next_event.release()
    online.user.finish(client)


def test_websockets_http2_and_half_closed_connections(online):
    script = f"""
        node --experimental-websocket --no-warnings -e '
            for (const scheme of ["ws", "wss"]) {{
                const socket = new WebSocket(scheme + "://allowed.test/socket")
                socket.onopen = () => socket.send("echo")
                socket.onmessage = event => console.log(event.data)
            }}'
        {CURL} -w '%{{http_version}}\n' https://allowed.test:8443
        python3 -c 'if 1:
            import socket
            sock = socket.create_connection(("allowed.test", 22))
            print(sock.recv(99).decode())
            sock.sendall(bytes(5_000_000)); sock.shutdown(socket.SHUT_WR)
            print(sock.makefile().read())'
    """
    assert online.sh(script).split() == ["echo", "echo", "hello", "2", "SSH-2.0-test", "5000000"]


def test_1000_connections_hold_and_stalled_ones_cost_little_memory(online):
    def resident():
        pids = [
            pid
            for pid, name in processes(online.user.account.uid).items()
            if name in ("vmctl-gateway", "vmctl-segment")
        ]
        assert len(pids) == 2
        return sum(
            int(pathlib.Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 for pid in pids
        )

    program = """
import resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, 2000))
address = socket.gethostbyname("allowed.test")
stalled = socket.create_connection((address, 19), timeout=2)
try:
    for _ in range(200): stalled.sendall(bytes(1_000_000))
except TimeoutError: print("held back", flush=True)
input()
socks = [socket.create_connection((address, 22)) for _ in range(1000)]
for sock in socks: sock.send(b"abc"); sock.shutdown(socket.SHUT_WR)
print(sum(sock.makefile().read().endswith("\\n3\\n") for sock in socks))
"""
    before = resident()
    client = online.user.spawn(
        "session", "exec", online.id, "--", "python3", "-c", program, stdin=subprocess.PIPE
    )
    assert client.stdout.readline() == b"held back\n"
    assert resident() - before < 10_000_000
    assert online.user.finish(client, b"\n").stdout == "1000\n"


def test_a_flood_neither_fills_the_log_nor_hides_the_rest(online):
    before = len(online.log())
    python(
        online,
        ASK
        + """
for number in range(1500):
    ask("same.test", 1); ask(f"n{number}.flood.test", 1)
ask("needle.test", 1)
""",
    )
    entries = [entry for entry in online.log()[before:] if entry["type"] == "dns"]
    assert len(entries) < 500
    assert sum(entry["count"] for entry in entries) == 3001
    assert sum(entry["count"] for entry in entries if entry["host"] == "same.test") == 1500
    assert "needle.test" in [entry["host"] for entry in entries]


def test_nothing_is_reachable_by_default_and_the_summary_says_how(vmctl, internet):
    before = internet.http.connections
    script = f"{CURL} http://allowed.test; {CURL} http://{ALLOWED}; {CURL} http://{ALLOWED}:22"
    lookups = ASK + "ask('_mongodb._tcp.db.wild.test', 33); ask('_http._tcp.web.wild.test', 33)"
    script = f'python3 -c "$0"; {script}'
    flags = ("--allow", "allowed.test", "--allow=-allowed.test", "--allow", "*.wild.test")
    said = vmctl.run("start", *flags, "--", "sh", "-c", script, lookups, status=7).stderr
    assert "_mongodb._tcp.db.wild.test (SRV lookup: " in said and "web.wild.test" not in said
    assert internet.http.connections == before
    for rule in ("allowed.test", ALLOWED, f"{ALLOWED}:22", "db.wild.test"):
        assert f"--allow {rule}\n" in said


# Makes the request that each line of its input names, and prints the status.
REQUESTS = """
for await (const line of (await import("node:readline")).createInterface(process.stdin)) {
    const [method, url] = line.split(" ")
    const send = () => fetch(url, {method}).then(got => got.text().then(() => got.status))
    console.log(await send().catch(send))
}
"""


def test_allow_and_deny_change_a_running_session(vmctl, internet):
    vmctl.without_proxy().env["SSL_CERT_FILE"] = str(internet.ca)
    session = vmctl.detach()
    node = "node", "--input-type=module", "-e", REQUESTS
    node = vmctl.spawn("session", "exec", session.id, "--", *node, stdin=subprocess.PIPE)
    follower = vmctl.spawn("session", "log", session.id, "--follow")
    greet = "exec 3</dev/tcp/allowed.test/22; cat <&3"
    session.exec("bash", "-ec", greet, status=1)
    for shown in session.show(), vmctl.json("session", "ls")[0]:
        assert [each["host"] for each in shown["denied"]] == ["allowed.test"]
    vmctl.run("session", "allow", session.id, "allowed.test:22", ALLOWED)
    client = vmctl.spawn("session", "exec", session.id, "--", "bash", "-ec", greet)
    assert client.stdout.readline() == b"SSH-2.0-test\r\n"

    vmctl.run("session", "deny", session.id, "allowed.test")
    vmctl.finish(client, timeout=60)
    session.exec("bash", "-ec", greet, status=1)
    vmctl.run("session", "allow", session.id, "allowed.test")
    assert session.sh(f"{CURL} http://allowed.test") == "hello\n"

    def status(request):
        node.stdin.write(f"{request}\n".encode())
        node.stdin.flush()
        return int(node.stdout.readline())

    # Node reads its CAs once, and has done so before any host is inspected.
    assert status("GET https://allowed.test/index.html") == 200
    vmctl.run("session", "deny", session.id, "GET allowed.test/index.html")
    assert status("GET https://allowed.test/index.html") == 403
    vmctl.run("session", "allow", session.id, "GET allowed.test/index.html")
    assert status("GET https://allowed.test/index.html") == 200
    vmctl.run("session", "allow", session.id, "GET api.test/**", f"via:{API}", "nowhere.test")
    assert (status("GET https://api.test/pkg"), status("PUT https://api.test/pkg")) == (200, 403)
    shown = vmctl.run("session", "show", session.id).stdout
    assert f"vmctl session allow {session.show()['name']} 'PUT api.test/pkg'\n" in shown
    vmctl.run("session", "allow", session.id, "PUT api.test/pkg")
    assert status("PUT https://api.test/pkg") == 200
    vmctl.finish(node)
    session.sh(f"! {CURL} http://nowhere.test")

    said = vmctl.run("session", "stop", session.id).stderr
    assert "denied PUT api.test/pkg" in said and "could not reach nowhere.test" in said
    followed = vmctl.finish(follower, timeout=60).stdout
    assert "it was cut" in followed and "reason=stop" in followed.splitlines()[-2]


def test_both_kinds_of_request_go_through_the_hosts_proxy(vmctl, internet):
    proxy = "http://user:p%40ss@127.0.0.1:3128"
    vmctl.env.update(
        http_proxy=proxy,
        https_proxy=proxy,
        no_proxy="localhost,.allowed.test,allowed.test",
        NODE_EXTRA_CA_CERTS=str(internet.ca),
    )
    script = f"""
        {CURL} http://{ONLY_BY_PROXY}/; {CURL} https://{ONLY_BY_PROXY}; {CURL} http://allowed.test
        {CURL} http://rebound.test 2>/dev/null || echo refused
    """
    output = vmctl.sh(script, *allow(ONLY_BY_PROXY, "allowed.test", ALLOWED, "rebound.test"))
    assert output.split() == ["hello", "hello", "hello", "refused"]
    assert internet.proxied == [
        ("GET", f"http://{ONLY_BY_PROXY}/", True),
        ("CONNECT", f"{ONLY_BY_PROXY}:443", True),
    ]
    assert "p%40ss" not in vmctl.run("session", "log", "last", "--json").stdout


def test_a_company_mirror_just_works(vmctl, internet):
    vmctl.without_proxy().env.update(
        npm_config_registry="https://me:hunter2@neighbour.test/npm/",
        PIP_INDEX_URL="http://localhost:8000/",
        SSL_CERT_FILE=str(internet.ca),
    )
    script = f"""
        sed -n 's/^registry=//p' /etc/npmrc; {CURL} https://neighbour.test
        {CURL} $(sed -n 's/^index-url = //p' /etc/pip.conf)
    """
    output = vmctl.sh(script, *allow("@npm", "@pip"))
    assert output.split() == ["https://neighbour.test/npm/", "hello", "hello"]


def test_sessions_meet_only_at_a_published_port_that_is_allowed(vmctl, online):
    def fetch(port):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return opener.open(f"http://127.0.0.1:{port}/file", timeout=60).read()
        except OSError:
            return None

    content = bytes(range(256)) * 8000
    vmctl.write("file", content)
    assert "port 8000" in vmctl.run("start", "--publish", "8000", status=125).stderr
    server = vmctl.detach(
        "--publish", "0:3000", command="python3 -m http.server -b 127.0.0.1 3000".split()
    )
    (port,) = (each["host"] for each in server.show()["ports"])
    assert wait_until(lambda: fetch(port)) == content
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((ALLOWED, port))

    get = f"{CURL} -o /dev/null -w '%{{size_download}}' http://host.internal:{port}/file || true"
    assert online.sh(get) == "0"
    vmctl.run("session", "allow", online.id, f"host.internal:{port}")
    assert online.sh(get) == str(len(content))
    verdicts = [entry["verdict"] for entry in online.log("--type", "net") if entry["port"] == port]
    assert verdicts[:2] == ["deny", "allow"]
    assert sum(entry["count"] for entry in server.log("--type", "inbound")) >= 2

    vmctl.run("session", "publish", server.id, "9000:3000")
    vmctl.run("session", "unpublish", server.id, str(port))
    assert (fetch(9000), fetch(port)) == (content, None)
    assert server.show()["ports"] == [{"host": 9000, "guest": 3000}]
