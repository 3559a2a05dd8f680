"""MongoDB's own driver finds its cluster by a mongodb+srv URL."""

import socketserver
import struct
import subprocess

import pytest

from internet import ALLOWED, Server
from zone import as_resolver, serving

NAME, SHARD = "cluster.db.test", "shard.db.test"
RECORDS = {
    f"_mongodb._tcp.{NAME}": [("SRV", (0, 0, 27017, SHARD))],
    NAME: [("TXT", ["authSource=", "accounts"])],
    SHARD: [("A", ALLOWED)],
}
CLIENT = f"""
const client = new (require('mongodb').MongoClient)(
  'mongodb+srv://me:word@{NAME}/?authMechanism=PLAIN&tls=false&serverSelectionTimeoutMS=2000');
client.connect()
  .then(() => client.db().command({{ping: 1}}))
  .then(reply => console.log(reply.ok, client.options.credentials.source))
  .finally(() => client.close())"""
OP_REPLY, OP_QUERY, OP_MSG = 1, 2004, 2013


class Mongod(socketserver.StreamRequestHandler):
    """Gives the same reply to a greeting and to every command."""

    def handle(self):
        numbers = dict(ok=1, ismaster=1, isWritablePrimary=1, maxWireVersion=21, minWireVersion=0)
        members = b"".join(
            b"\x10" + key.encode() + struct.pack("<xi", value) for key, value in numbers.items()
        )
        document = struct.pack("<i", len(members) + 5) + members + b"\0"
        while header := self.rfile.read(16):
            size, number, _, operation = struct.unpack("<4i", header)
            self.rfile.read(size - 16)
            is_old = operation == OP_QUERY
            body = (struct.pack("<iqii", 0, 0, 0, 1) if is_old else bytes(5)) + document
            head = struct.pack("<4i", len(body) + 16, 0, number, OP_REPLY if is_old else OP_MSG)
            self.wfile.write(head + body)


@pytest.fixture(scope="session")
def driver(workspace):
    """It is installed before the tests leave the host's network."""
    folder = workspace / "mongodb"
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "mongodb@6"]
    subprocess.run(install, check=True, capture_output=True)
    return {"NODE_PATH": str(folder / "node_modules")}


@pytest.mark.parametrize(
    "rule, fix", [(NAME, f"{SHARD}:27017"), ("*.db.test:27017", NAME)], ids=["exact", "wildcard"]
)
def test_one_denial_leads_to_a_working_cluster(driver, wire, servers, rule, fix):
    with as_resolver(servers, RECORDS), serving(Server(servers, ALLOWED, 27017, Mongod)):
        guest = wire(f"allow={rule}")
        guest.run("node", "-e", CLIENT, env=driver, status=1)
        assert {entry["fix"] for entry in guest.log("dns") if entry["verdict"] == "deny"} == {fix}
        guest.amend(f"allow {fix}")
        assert guest.run("node", "-e", CLIENT, env=driver).stdout == "1 accounts\n"
