"""A resolver with SRV, TXT and MX records, over UDP and TCP, that notes what it is asked."""

import contextlib
import socket
import socketserver
import struct
import subprocess
import threading

ADDRESS = "192.0.2.54"
TYPES = dict(A=1, CNAME=5, MX=15, TXT=16, AAAA=28, SRV=33)
KINDS = {number: kind for kind, number in TYPES.items()}
# In the place of a name's records.
SILENT, FAILING = "silent", "failing"


def pack(name):
    return b"".join(bytes([len(part)]) + part.encode() for part in name.split(".") if part) + b"\0"


def encode(kind, value, question):
    """A target that is the question's name is compressed, as real servers do."""

    def target(name):
        return b"\xc0\x0c" if name == question else pack(name)

    if isinstance(value, bytes):
        return value
    if kind in ("A", "AAAA"):
        return socket.inet_pton(socket.AF_INET if kind == "A" else socket.AF_INET6, value)
    if kind == "TXT":
        return b"".join(bytes([len(text)]) + text.encode() for text in value)
    if kind == "CNAME":
        return target(value)
    return struct.pack(f"!{len(value) - 1}H", *value[:-1]) + target(value[-1])


class Zone:
    """`records` has a list of (type, value) for each name, or for "*" to answer any other."""

    def __init__(self, records):
        self.records, self.asked, self.queries = dict(records), [], []

    def answer(self, query, protocol):
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += query[at] + 1
        question, kind = ".".join(labels), KINDS.get(query[at + 2])
        self.asked.append((question, kind, protocol))
        self.queries.append(query)
        owner, found = question, []
        while isinstance(records := self.records.get(owner, self.records.get("*")), list):
            found += [(owner, *record) for record in records if record[0] in (kind, "CNAME")]
            owner = dict(records).get("CNAME")
            if owner is None:
                break
        if records == SILENT:
            return None
        body = b""
        for owner, its_kind, value in found:
            data = encode(its_kind, value, question)
            body += b"\xc0\x0c" if owner == question else pack(owner)
            body += struct.pack("!HHIH", TYPES[its_kind], 1, 300, len(data)) + data
        flags = 0x8180 | (3 if records is None else 2 if records == FAILING else 0)
        if protocol == "udp" and at + 5 + len(body) > 512:
            flags, found, body = flags | 0x200, [], b""
        header = query[:2] + struct.pack("!5H", flags, 1, len(found), 0, 0)
        return header + query[12 : at + 5] + body


class OverUdp(socketserver.BaseRequestHandler):
    def handle(self):
        if answer := self.server.zone.answer(self.request[0], "udp"):
            self.request[1].sendto(answer, self.client_address)


class OverTcp(socketserver.StreamRequestHandler):
    def handle(self):
        while size := self.rfile.read(2):
            answer = self.server.zone.answer(self.rfile.read(int.from_bytes(size, "big")), "tcp")
            self.wfile.write(struct.pack("!H", len(answer)) + answer)


class TcpServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


def add_address(address):
    subprocess.run(["ip", "address", "replace", address, "dev", "lo"], check=True)


@contextlib.contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def as_resolver(internet, records):
    """Takes the place of the resolver of `internet`, for the host."""
    zone, conf = Zone(records), internet.files.parent / "resolv.conf"
    add_address(ADDRESS)
    with contextlib.ExitStack() as undo:
        for kind, handler in (socketserver.UDPServer, OverUdp), (TcpServer, OverTcp):
            server = kind((ADDRESS, 53), handler)
            server.zone = zone
            undo.enter_context(serving(server))
        undo.callback(conf.write_text, conf.read_text())
        conf.write_text(f"nameserver {ADDRESS}\n")
        yield zone
