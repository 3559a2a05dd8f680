"""Each usual client reaches a host that is inspected, and one that the company's CA has signed."""

import subprocess

import pytest

from harness import CHECKOUT

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
FETCH = "fetch('$URL').then(reply => reply.text()).then(text => console.log(text.trim()))"
GO = """package main

import ("io"; "net/http"; "os")

func main() {
    reply, err := http.Get(os.Args[1])
    if err != nil { panic(err) }
    io.Copy(os.Stdout, reply.Body)
}
"""
CLIENTS = {
    "curl": "curl -sS $URL",
    "node": f'node -e "{FETCH}"',
    "bun": f'bun -e "{FETCH}"',
    "deno": f'deno eval "{FETCH}"',
    "python": """python3 -c "import urllib.request as u
print(u.urlopen('$URL').read().decode().strip())" """,
    "go": "go run fetch.go $URL",
    "java": f"java {CHECKOUT}/tests/support/Fetch.java $URL",
}


@pytest.fixture(scope="session")
def programs(workspace):
    """Bun and Deno, from the host's npm registry. It runs before the network is cut off."""
    folder = workspace / "runtimes"
    install = ["npm", "install", "--prefix", folder, "--no-audit", "bun@1", "deno@2"]
    subprocess.run(install, check=True, capture_output=True)
    return folder / "node_modules/.bin"


@pytest.fixture
def guest(programs, uv, wire):
    guest = wire("allow=neighbour.test", "secret=KEY@allowed.test", KEY=KEY)
    guest.env["PATH"] += f":{programs}"
    (guest.home / "fetch.go").write_text(GO)
    return guest


def inspected(guest):
    return {(entry["host"], entry["status"]) for entry in guest.log("http")}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_needs_no_flag(guest, client):
    for host in "allowed.test", "neighbour.test":
        assert guest.sh(CLIENTS[client], env={"URL": f"https://{host}/"}) == "hello\n"
    assert inspected(guest) == {("allowed.test", 200)}


def test_uv_needs_no_flag(guest, uv, servers):
    (servers.files / "script.py").write_text("print('fetched')\n")
    for host in "allowed.test", "neighbour.test":
        assert guest.run(uv, "run", f"https://{host}/script.py").stdout == "fetched\n"
    assert inspected(guest) == {("allowed.test", 200)}
