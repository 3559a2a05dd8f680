"""Times streamed events through key injection, beside the same stream passed on unread."""

import statistics

from internet import API

ROUNDS = 5
TARGET_MS = 5

# The server sends the next event when a second connection, which is never injected, asks for it.
MEASURE = """
import http.client, os, socket, statistics, sys, time
web = http.client.HTTPSConnection(sys.argv[1])
web.request("GET", "/paced", headers={"X-Key": os.environ["KEY"]})
events, pace, times = web.getresponse(), socket.create_connection((sys.argv[2], 7)), []
pace.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
for _ in range(300):
    began = time.monotonic()
    pace.send(b".")
    assert events.readline().startswith(b"data") and events.readline() == b"\\n"
    times.append(time.monotonic() - began)
print(statistics.median(times) * 1000)
"""


def test_what_injection_adds_to_an_event(vmctl, internet, table):
    vmctl.without_proxy().env.update(SSL_CERT_FILE=str(internet.ca), KEY="made-up-0123456789abcdef")
    rules = f"--secret KEY@api.test --allow other.test --allow {API} --allow {API}:7"
    session = vmctl.detach(*rules.split())
    runs = [
        [float(session.exec("python3", "-c", MEASURE, host, API).stdout) for host in hosts]
        for hosts in [("api.test", "other.test")] * ROUNDS
    ]
    injected, plain = map(statistics.median, zip(*runs))
    assert internet.calls[0].headers["X-Key"] == vmctl.env["KEY"]
    name = f"what key injection adds to a streamed event, which takes {plain:.2f} ms without"
    assert table.limit(name, injected - plain, "ms", TARGET_MS)
