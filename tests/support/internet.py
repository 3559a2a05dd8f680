"""A small internet in a network namespace with no route out: servers that count what they get."""

import base64
import concurrent.futures
import contextlib
import http.server
import os
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import urllib.parse

import h2.config
import h2.connection
import h2.events

import accounts
import api
import forge
import models
import registries
from privileges import CLONE_NEWNET, libc

ALLOWED = "192.0.2.10"
FORBIDDEN = "192.0.2.20"
API = "192.0.2.30"
REGISTRIES = "192.0.2.45"
RESOLVER = "192.0.2.53"
ALLOWED_V6 = "2001:db8::10"

NAMES = {
    "allowed.test": ALLOWED,
    "neighbour.test": ALLOWED,
    "xn--bcher-kva.test": ALLOWED,
    "v6.test": ALLOWED_V6,
    "denied.test": FORBIDDEN,
    "rebound.test": "127.0.0.1",
    **dict.fromkeys(
        ["api.test", "other.test", "api.example.com", *models.HOSTS, *forge.HOSTS], API
    ),
    **dict.fromkeys(accounts.HOSTS, API),
    **dict.fromkeys(registries.HOSTS, REGISTRIES),
}
IMPOSTOR = "impostor.test"
ONLY_BY_PROXY = "far.test"


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 2048

    def __init__(self, internet, address, port, handler, tls=None):
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self.internet, self.tls, self.connections = internet, tls, 0
        super().__init__((address, port), handler)

    def finish_request(self, request, client):
        self.connections += 1
        with contextlib.suppress(OSError):
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                request = self.tls.wrap_socket(request, server_side=True)
            with request:
                if self.tls and request.selected_alpn_protocol() == "h2":
                    serve_http2(request)
                else:
                    super().finish_request(request, client)


def serve_http2(stream):
    connection = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
    connection.initiate_connection()
    while data := stream.recv(65536):
        for event in connection.receive_data(data):
            if isinstance(event, h2.events.RequestReceived):
                connection.send_headers(event.stream_id, [(":status", "200")])
                connection.send_data(event.stream_id, b"hello\n", end_stream=True)
        stream.sendall(connection.data_to_send())


class Web(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, request, client, server):
        super().__init__(request, client, server, directory=server.internet.files)

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.internet.requests.append((self.headers["Host"], self.path))
        if self.path == "/events":
            self.send_events()
        elif self.path == "/socket":
            api.accept_websocket(self)
            api.send_message(self, api.receive_message(self))
        else:
            super().do_GET()

    def send_events(self):
        """Each event waits for the test, so one that is held back would never arrive."""
        self.close_connection = True
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        for number in range(3):
            self.wfile.write(b"data: %d\n\n" % number)
            self.server.internet.next_event.acquire()


class Counter(socketserver.StreamRequestHandler):
    """Speaks first, and answers only once the client has closed its own half."""

    def handle(self):
        self.wfile.write(b"SSH-2.0-test\r\n")
        size = sum(len(block) for block in iter(lambda: self.rfile.read1(1 << 20), b""))
        self.wfile.write(b"%d\n" % size)


class Pacer(socketserver.BaseRequestHandler):
    """Lets one event go for each byte."""

    def handle(self):
        while self.request.recv(1):
            self.server.internet.next_event.release()


class Firehose(socketserver.BaseRequestHandler):
    """Sends 200 MB, and reads nothing."""

    def handle(self):
        for _ in range(200):
            self.request.sendall(bytes(1_000_000))


class Proxy(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        method, target, version = self.rfile.readline().decode().split()
        headers = b"".join(iter(self.rfile.readline, b"\r\n"))
        login = b"Proxy-Authorization: Basic " + base64.b64encode(b"user:p@ss")
        self.server.internet.proxied.append((method, target, login in headers))
        url = urllib.parse.urlsplit(f"//{target}" if method == "CONNECT" else target)
        with socket.create_connection((ALLOWED, url.port or 80)) as server:
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(f"{method} {url.path} {version}\r\n".encode() + headers + b"\r\n")
            other = {server: self.request, self.request: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Resolver(socketserver.BaseRequestHandler):
    def handle(self):
        query, sock = self.request
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += query[at] + 1
        name, kind = ".".join(labels).lower(), query[at + 2]
        self.server.internet.lookups.append(name)
        address = API if name == IMPOSTOR else NAMES.get(name, "")
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        record = b""
        if address and kind == (28 if ":" in address else 1):
            packed = socket.inet_pton(family, address)
            record = bytes([0xC0, 12, 0, kind, 0, 1, 0, 0, 0, 0, 0, len(packed)]) + packed
        header = query[:2] + bytes([0x81, 0x80 if address else 0x83, 0, 1, 0, bool(record)])
        sock.sendto(header + bytes(4) + query[12 : at + 5] + record, self.client_address)


class Internet:
    def __init__(self, folder):
        self.files = folder / "www"
        self.files.mkdir()
        (self.files / "index.html").write_text("hello\n")
        self.ca = folder / "company.pem"
        self.requests, self.lookups, self.proxied, self.calls = [], [], [], []
        self.prompts, self.tasks = [], {}
        self.stock, self.logins = {}, {}
        self.account = accounts.Account()
        self.next_event = threading.Semaphore(0)

        names = ",".join(f"DNS:{name}" for name in [*NAMES, ONLY_BY_PROXY])
        new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        subprocess.run(
            f"""
            {new} -subj /CN=company -addext keyUsage=keyCertSign -keyout ca.key -out company.pem
            {new} -subj /CN=server -CA company.pem -CAkey ca.key -keyout key.pem -out cert.pem \
                -addext basicConstraints=CA:FALSE -addext subjectAltName={names}
        """,
            shell=True,
            cwd=folder,
            check=True,
            capture_output=True,
        )

        def tls(protocol):
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
            context.set_alpn_protocols([protocol])
            return context

        self.https = Server(self, ALLOWED, 443, Web, tls("http/1.1"))
        self.http = Server(self, ALLOWED, 80, Web)
        self.forbidden = [Server(self, FORBIDDEN, port, Web) for port in (80, 443)]
        self.forbidden += [
            Server(self, ALLOWED, 81, Web),
            Server(self, "127.0.0.1", 80, Web),
            Server(self, RESOLVER, 53, Counter),
        ]
        self.datagrams = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.datagrams.bind((ALLOWED, 443))
        resolver = socketserver.UDPServer((RESOLVER, 53), Resolver)
        resolver.internet = self
        self.servers = [
            self.https,
            self.http,
            resolver,
            *self.forbidden,
            Server(self, ALLOWED, 8443, Web, tls("h2")),
            Server(self, ALLOWED_V6, 80, Web),
            Server(self, API, 443, models.Model, tls("http/1.1")),
            Server(self, API, 80, api.Api),
            Server(self, REGISTRIES, 443, registries.Registry, tls("http/1.1")),
            Server(self, API, 7, Pacer),
            Server(self, "127.0.0.1", 11434, models.Model),
            Server(self, ALLOWED, 22, Counter),
            Server(self, ALLOWED, 19, Firehose),
            Server(self, "127.0.0.1", 8000, Web),
            Server(self, "127.0.0.1", 3128, Proxy),
        ]
        for server in self.servers:
            threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()

    def close(self):
        self.datagrams.close()
        with concurrent.futures.ThreadPoolExecutor(len(self.servers)) as pool:
            list(pool.map(socketserver.BaseServer.shutdown, self.servers))
        for server in self.servers:
            server.server_close()


@contextlib.contextmanager
def isolated(folder):
    """Moves this thread, and all that it starts, into that internet. Needs `namespaces`.

    Only root gets back to the host's network afterwards."""
    resolv_conf = folder / "resolv.conf"
    resolv_conf.write_text(f"nameserver {RESOLVER}\n")
    with contextlib.ExitStack() as undo:
        outside = undo.enter_context(open("/proc/thread-self/ns/net"))
        assert libc.unshare(CLONE_NEWNET) == 0
        undo.callback(libc.setns, outside.fileno(), CLONE_NEWNET)
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        for address in (ALLOWED, FORBIDDEN, API, REGISTRIES, RESOLVER, ALLOWED_V6):
            subprocess.run(["ip", "address", "add", address, "dev", "lo"], check=True)
        target = os.path.realpath("/etc/resolv.conf")
        subprocess.run(["mount", "--bind", resolv_conf, target], check=True)
        undo.callback(subprocess.run, ["umount", "--lazy", target], check=True)
        yield undo.enter_context(contextlib.closing(Internet(folder)))
