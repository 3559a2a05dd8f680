"""A connection that is silent for minutes still works."""

from internet import ALLOWED

PROGRAM = f"""
import socket, time
sock = socket.create_connection(("{ALLOWED}", 22))
sock.recv(99)
time.sleep(200)
sock.send(b"late"); sock.shutdown(socket.SHUT_WR)
print(sock.recv(99).decode())
"""


def test_an_idle_connection_lasts(vmctl, internet):
    flags = ("--allow", f"{ALLOWED}:22")
    assert (
        vmctl.without_proxy().run("start", *flags, "--", "python3", "-c", PROGRAM).stdout == "4\n\n"
    )
